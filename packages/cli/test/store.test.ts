import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { tempDir, writeFiles } from "../../../test-support/files.js";
import {
  BIN,
  configFile,
  eventually,
  holdfast,
  pluginFiles,
  serve,
  serveWith,
  startNode,
} from "../../../test-support/holdfast.js";
import { modelServer } from "../../../test-support/model-server.js";
import { startPostgres } from "../../../test-support/postgres.js";
import { startSeaweed } from "../../../test-support/seaweed.js";

const SECRET = "s3cr3t-api-key";

const KEEPER = `
  const { openKeyedStore, openBlobStore } = api.runtime.state;
  const values = openKeyedStore({ namespace: "values", retention: "retained" });
  const limits = { maxEntries: 9, maxBytesPerEntry: 1000, maxBytesPerNamespace: 9000 };
  const blobs = openBlobStore({ namespace: "blobs", ...limits });
  const turn = { sessionKey: "main", name: "daily", cron: "0 0 1 1 *", message: "Good morning." };
  api.registerGatewayMethod("keeper.fill", async () => {
    await blobs.register("blob", Buffer.from("blob bytes"), {});
    await api.session.workflow.scheduleSessionTurn(turn);
    return {};
  });
  api.registerGatewayMethod("keeper.add", async ({ params }) => {
    await values.register("n" + params.n, params.n);
    return {};
  });
  api.registerGatewayMethod("keeper.read", async () => ({
    apiKey: api.pluginConfig.apiKey?.split(""),
    blob: Buffer.from((await blobs.lookup("blob")).bytes).toString(),
    numbers: (await values.entries()).map(({ value }) => value).sort((a, b) => a - b),
  }));
  api.registerSpeechProvider({
    id: "keeper",
    label: "Keeper",
    isConfigured: () => true,
    synthesize: async ({ text }) => ({
      audioBuffer: Buffer.from(text), outputFormat: "mp3", fileExtension: ".mp3", voiceCompatible: false,
    }),
  });`;

/** Its post-save step stays in the queue on a host that has STALL set. */
const STAMP = {
  "plugins/stamp/plugin.json": JSON.stringify({
    id: "test.stamp",
    version: "1.0.0",
    kind: "processor",
    apiVersion: 1,
    entry: "index.js",
  }),
  "plugins/stamp/index.js": `
    const execute = (_, { signal }) => process.env.STALL
      ? new Promise((_, reject) => signal.addEventListener("abort", () => reject(signal.reason)))
      : { details: { stamped: true } };
    export default {
      id: "test.stamp", version: "1.0.0", kind: "processor", apiVersion: 1,
      defaultLocale: "en", nameKey: "name", messages: { en: { name: "Stamp" } },
      stages: { post_save: { configSchemaVersion: 1, createInstance: async () => ({ execute }) } },
    };`,
};

function project(otherKeys = {}) {
  const apiKey = { type: "string", "x-sensitive": true };
  const manifest = {
    configSchema: { type: "object", properties: { apiKey } },
    contracts: { speechProviders: ["keeper"] },
  };
  const keys = {
    instances: { stamp: { type: "test.stamp:post_save" } },
    files: { pipeline: { postSave: [{ instance: "stamp" }] } },
    ...otherKeys,
  };
  return tempDir({
    ...pluginFiles("keeper", KEEPER, manifest),
    ...STAMP,
    ...configFile({ keeper: { grants: ["schedule"] } }, keys),
  });
}

function run(dir: string, args: string[], env = {}) {
  return startNode(dir, [BIN, "store", ...args], env).ended;
}

async function succeeds(running: ReturnType<typeof run>) {
  const { code, stdout, stderr } = await running;
  expect([code, stderr]).toEqual([0, ""]);
  return stdout;
}

async function failure(dir: string, args: string[], env = {}) {
  const { code, stdout } = await run(dir, [...args, "--json"], env);
  expect(code).toBe(1);
  return JSON.parse(stdout).error;
}

async function saveSecret({ call }) {
  const { version } = await call("plugins.settings.get", { pluginId: "keeper" });
  await call("plugins.settings.save", { pluginId: "keeper", version, value: { apiKey: SECRET } });
}

async function upload({ url, token }, text: string) {
  const body = new FormData();
  body.set("file", new Blob([text]), "notes.txt");
  const headers = { authorization: `Bearer ${token}` };
  const response = await fetch(`${url}/api/files`, { method: "POST", headers, body });
  const file = JSON.parse(await response.text());
  return { id: file.id, path: new URL(file.url, url).pathname };
}

test("a running host moves from SQLite to PostgreSQL and S3, and back, whole", async (context) => {
  const postgres = await startPostgres(context);
  onTestFinished(() => postgres.stop());
  const seaweed = await startSeaweed(context);
  onTestFinished(() => seaweed.stop());
  const model = await modelServer(() => ({ text: "Noted." }));
  const [there, back] = [join(tempDir(), "there.tar.gz"), join(tempDir(), "back.tar.gz")];

  const first = await serveWith({ STALL: "1" }, project(model.config));
  await saveSecret(first);
  await first.call("keeper.fill");
  await first.chat("Remember the lighthouse.");
  const { mediaId } = await first.call("tts.convert", { text: "spoken", provider: "keeper" });
  const file = await upload(first, "uploaded bytes");
  writeFiles(first.dir, { ".holdfast/state/notes.txt": "kept", ".holdfast/workspace/a.txt": "" });

  let written = 0;
  await first.call("keeper.add", { n: written++ });
  const exporting = { over: false };
  const exported = succeeds(run(first.dir, ["export", there])).finally(() => {
    exporting.over = true;
  });
  while (!exporting.over) await first.call("keeper.add", { n: written++ });
  expect(await exported).toMatch(
    /Not in the archive:\n.*deployment key.*\n.*config.*\n.*workspace/,
  );
  expect(statSync(there).mode & 0o777).toBe(0o600);
  const key = readFileSync(join(first.dir, ".holdfast/secret.key"), "utf8").trim();
  const env = { HOLDFAST_SECRET_KEY: key };

  async function expectEverything(host: Awaited<ReturnType<typeof serve>>) {
    const { apiKey, blob, numbers } = await host.call("keeper.read");
    expect([apiKey.join(""), blob]).toEqual([SECRET, "blob bytes"]);
    expect(numbers).toEqual([...Array(Math.max(numbers.length, 1)).keys()]);
    const history = await host.call("chat.history", { sessionKey: "main" });
    expect(JSON.stringify(history)).toContain("Remember the lighthouse.");
    expect(await (await fetch(host.url + file.path)).text()).toBe("uploaded bytes");
    expect(readFileSync(join(host.dir, ".holdfast/state/notes.txt"), "utf8")).toBe("kept");
    await eventually(async () => {
      expect(JSON.stringify(await host.call("files.get", { id: file.id }))).toContain("stamped");
    });
    const { jobs } = await host.call("cron.list");
    const asked = model.requests.length;
    await host.call("cron.run", { id: jobs[0].id });
    await eventually(() =>
      expect(JSON.stringify(model.requests[asked])).toContain("Good morning."),
    );
    await eventually(async () => {
      expect(JSON.stringify(await host.call("cron.runs", { id: jobs[0].id }))).toContain('"ok"');
    });
    return numbers.length;
  }

  // The first host goes on running, and holds the lease of its job.
  const shared = {
    store: { url: await postgres.createDatabase() },
    storage: { s3: seaweed.config() },
  };
  const cluster = project({ ...model.config, ...shared });
  const idle = await serveWith({ HOLDFAST_SECRET_KEY: "0f".repeat(32) }, cluster, "--data", "idle");
  expect(await failure(cluster, ["import", there], env)).toMatchObject({ code: "HOST_RUNNING" });
  await idle.stop();
  await succeeds(run(cluster, ["import", there], env));
  expect(readdirSync(join(cluster, ".holdfast")).sort()).toEqual(["state", "workspace"]);
  const second = await serveWith(env, cluster);
  const moved = await expectEverything(second);
  await second.call("keeper.add", { n: moved });

  await succeeds(run(cluster, ["export", back], env));
  const last = project(model.config);
  await succeeds(run(last, ["import", back], env));
  expect(await expectEverything(await serveWith(env, last))).toBe(moved + 1);
  expect(readFileSync(join(last, ".holdfast/media", mediaId), "utf8")).toBe("spoken");
  await first.stop("SIGKILL");
}, 180_000);

test("an archive goes through a pipe, and replaces a file only with --force", async () => {
  const host = await serve(project());
  await host.call("keeper.fill");
  const { dir } = host;
  writeFiles(dir, { "taken.tar.gz": "mine" });

  expect(await failure(dir, ["export", "taken.tar.gz"])).toMatchObject({ code: "FILE_EXISTS" });
  expect(await failure(dir, ["export", "a.gz", "--data", "typo"])).toMatchObject({
    code: "NO_STORE",
  });
  expect(readdirSync(dir).filter((name) => /gz|part/.test(name))).toEqual(["taken.tar.gz"]);
  expect(readFileSync(join(dir, "taken.tar.gz"), "utf8")).toBe("mine");
  await succeeds(run(dir, ["export", "taken.tar.gz", "--force"]));
  expect(statSync(join(dir, "taken.tar.gz")).mode & 0o777).toBe(0o600);
  expect(await failure(dir, ["import", "taken.tar.gz"])).toMatchObject({ code: "HOST_RUNNING" });

  const importing = startNode(dir, [BIN, "store", "import", "-", "--data", "copy", "--json"]);
  const exporting = startNode(dir, [BIN, "store", "export", "-"]);
  // As text that keeps every byte, since the helper reads the output as text too.
  exporting.child.stdout.setEncoding("latin1").on("data", (text) => {
    importing.child.stdin.write(text, "latin1");
  });
  expect((await exporting.ended).stderr).toMatch(/^Exported .* to stdout:/);
  importing.child.stdin.end();
  expect(JSON.parse(await succeeds(importing.ended))).toMatchObject({
    ok: true,
    files: { files: { count: 1, bytes: 10 } },
  });
});

test("an export that cannot read a folder names it, and leaves no archive", async () => {
  const dir = tempDir({ "data/store.sqlite": "", "data/uploads": "not a folder" });

  expect(await failure(dir, ["export", "backup.tar.gz", "--data", "data"])).toMatchObject({
    code: "READ_FAILED",
    message: expect.stringContaining(join(dir, "data/uploads")),
  });
  expect(readdirSync(dir).filter((name) => /gz|part/.test(name))).toEqual([]);
});

test("a plugin that has the command `store` keeps it", async () => {
  const body = `api.registerCli(({ program }) => {
    program.command("store").action(() => console.log("the plugin's"));
  }, { commands: ["store"] });`;
  const dir = tempDir({ ...pluginFiles("shop", body), ...configFile() });

  expect(await holdfast(dir, "store")).toMatchObject({ code: 0, stdout: "the plugin's\n" });
});
