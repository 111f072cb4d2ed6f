import { existsSync, readdirSync } from "node:fs";
import { request } from "node:http";
import { join } from "node:path";
import { afterAll, expect, test } from "vitest";
import { tempDir } from "../../../test-support/files.js";
import { eventually, pluginFiles } from "../../../test-support/holdfast.js";
import { type Postgres, query, startPostgres } from "../../../test-support/postgres.js";
import { startDeployment, TOKEN } from "../../../test-support/replicas.js";

const BUNDLED = { bundledPaths: [join(import.meta.dirname, "../../../plugins/files")] };
const POST_SAVE = {
  instances: { reader: { type: "steps.reader:post_save" } },
  files: { pipeline: { postSave: [{ instance: "reader" }] } },
};
const STEPS = pluginFiles(
  "steps",
  `const execute = async ({ file }) => (await new Response(await file.openRead()).text()) && {};
  const post_save = {
    configSchemaVersion: 1,
    configSchema: { type: "object" },
    createInstance: async () => ({ execute }),
  };
  api.registerFilePlugin({
    id: "steps.reader", version: "1.0.0", apiVersion: 1, kind: "processor", stages: { post_save },
    defaultLocale: "en", nameKey: "name", messages: { en: { name: "Reader" } },
  });`,
);

let postgres: Postgres | undefined;
afterAll(() => postgres?.stop());

async function deploy(context, config = {}) {
  postgres ??= await startPostgres(context);
  return startDeployment(context, { postgres, config, files: STEPS });
}

function filesIn(dataDir: string, folder: string): string[] {
  const dir = join(dataDir, folder);
  return (existsSync(dir) ? readdirSync(dir, { recursive: true, withFileTypes: true }) : [])
    .filter((entry) => entry.isFile() && !entry.parentPath.includes(".holdfast"))
    .map(({ name }) => name);
}

const upload = (host, text = "hello") =>
  host.files.upload({ ownerId: "ada", originalName: "a.txt", content: new Blob([text]).stream() });

test("a file on one replica's disk is named as such by another, and never served stale", async (context) => {
  const deployment = await deploy(context, POST_SAVE);
  const [a, b] = await deployment.hosts(2, BUNDLED);
  const file = await upload(a);
  expect(await (await fetch(a.url + file.publicPath)).text()).toBe("hello");
  const elsewhere = await fetch(b.url + file.publicPath);
  expect([elsewhere.status, (await elsewhere.json()).error.code]).toEqual([
    503,
    "FILE_ON_OTHER_REPLICA",
  ]);
  await eventually(async () =>
    expect((await b.files.get("ada", file.id)).processing.status).toBe("done"),
  );

  await b.files.delete("ada", file.id);
  expect((await fetch(a.url + file.publicPath)).status).toBe(404);
  await eventually(() => expect(filesIn(a.dataDir, "uploads")).toEqual([]));
  const tickets = "SELECT FROM holdfast_jobs.job WHERE name LIKE '%files.sweep%'";
  await eventually(async () => expect(await query(deployment.url, tickets)).toHaveLength(1));
});

test("work on a file waits for its disk, and is done when a replica has that again", async (context) => {
  const deployment = await deploy(context, POST_SAVE);
  const [a, b] = await deployment.hosts(2, BUNDLED);
  const [gone, kept] = [await upload(a), await upload(a)];
  const statusOfKept = async () => (await b.files.get("ada", kept.id)).processing.status;
  await eventually(async () => expect(await statusOfKept()).toBe("done"));
  await a.close();

  await b.files.delete("ada", gone.id);
  await b.files.retry("ada", kept.id);
  const jobKeys = async () =>
    (await query(deployment.url, "SELECT convert_from(key, 'UTF8') k FROM holdfast.records"))
      .map(({ k }) => k)
      .join();
  await eventually(async () => {
    expect(await jobKeys()).toMatch(/files\.removal\.\w{16}\/job/);
    expect(await jobKeys()).toMatch(/files\.post-save\.\w{16}\/job/);
  });
  expect([await statusOfKept(), filesIn(a.dataDir, "uploads").length]).toEqual(["pending", 2]);

  await deployment.host({ ...BUNDLED, dataDir: a.dataDir });
  await eventually(async () => {
    expect([await statusOfKept(), filesIn(a.dataDir, "uploads").length]).toEqual(["done", 1]);
  });
});

test("a directory that both replicas mount serves each one's files, also once it has left", async (context) => {
  const deployment = await deploy(context);
  const directory = tempDir();
  deployment.writeConfig({
    instances: { mount: { type: "builtin.local-storage", config: { directory } } },
    files: { pipeline: { storage: "mount" } },
  });
  const [a, b] = await deployment.hosts(2, BUNDLED);
  const file = await upload(a);
  await a.close();
  expect(await (await fetch(b.url + file.publicPath)).text()).toBe("hello");
  await b.files.delete("ada", file.id);
  await eventually(() => expect(filesIn(directory, ".")).toEqual([]));
});

test("a killed replica's temporary file goes at the next sweep, which outlasts an outage", async (context) => {
  const deployment = await deploy(context);
  const survivor = await deployment.host(BUNDLED);
  const victim = await deployment.serve({}, survivor.dataDir);
  const sending = request(`${victim.url}/api/files`, {
    method: "POST",
    headers: {
      authorization: `Bearer ${TOKEN}`,
      "content-type": "multipart/form-data; boundary=b",
    },
  }).on("error", () => {});
  sending.write('--b\r\ncontent-disposition: form-data; name="file"; filename="a"\r\n\r\n');
  sending.write(Buffer.alloc(9_000_000));
  await eventually(() => expect(filesIn(survivor.dataDir, "file-temp")).toHaveLength(1));
  await victim.stop("SIGKILL");

  await deployment.postgres.halt();
  await expect(upload(survivor)).rejects.toMatchObject({ retryable: true });
  await deployment.postgres.restart();
  await eventually(() => upload(survivor));
  // Its start brings the sweep forward, and it has another disk.
  await deployment.host(BUNDLED);
  await eventually(() => expect(filesIn(survivor.dataDir, "file-temp")).toEqual([]));
  expect(filesIn(survivor.dataDir, "uploads")).toHaveLength(1);
});
