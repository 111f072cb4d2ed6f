import { cpSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { createHost, rotateSecretKey } from "@holdfast/host";
import { storePort } from "@holdfast/registry-core";
import { expect, test } from "vitest";
import { filesWith, tempDir } from "../../../test-support/files.js";
import {
  BIN,
  configFile,
  holdfast,
  pluginFiles,
  serve,
  serveWith,
  startNode,
} from "../../../test-support/holdfast.js";

const [KEY, NEW_KEY] = ["ab".repeat(32), "cd".repeat(32)];
/** Every secret in these tests begins with it. */
const MARK = "s3cr3t";
const schemaWith = (field: string) => ({
  type: "object",
  additionalProperties: false,
  properties: { [field]: { type: "string", "x-sensitive": true } },
});
const CARELESS = `
  const fail = (log, secret) => {
    log("using " + secret);
    throw new Error("refused: https://example.test/?key=" + encodeURIComponent(secret));
  };
  api.registerInstanceType({
    id: "careless.account",
    methods: ["length", "fail", "renew"],
    configSchemaVersion: 1,
    configSchema: ${JSON.stringify(schemaWith("password"))},
    createInstance: ({ services }) => ({
      length: async () => (await services.readSecrets()).value.password.length,
      fail: async () => fail(services.log, (await services.readSecrets()).value.password),
      async renew() {
        const { value, version } = await services.readSecrets();
        await services.updateSecrets({ password: value.password + "!" }, version);
      },
    }),
  });
  const { apiKey = "" } = api.pluginConfig;
  if (apiKey.endsWith("bad")) fail(api.logger.info, apiKey);
  api.registerGatewayMethod("account", async ({ params }) => ({
    result: await api.instances.call("work", params.method),
  }));
  api.registerGatewayMethod("key.length", () => apiKey.length);
  api.registerGatewayMethod("key.fail", () => fail(api.logger.info, apiKey));
  api.registerGatewayMethod("environment", () => process.env);`;

function project() {
  const manifest = { configSchema: schemaWith("apiKey") };
  const dir = tempDir({ ...pluginFiles("careless", CARELESS, manifest), ...configFile() });
  return { dir, data: join(dir, ".holdfast") };
}

async function saveKey({ call, request }, apiKey: string) {
  const { version } = await call("plugins.settings.get", { pluginId: "careless" });
  return request("plugins.settings.save", { pluginId: "careless", version, value: { apiKey } });
}

async function saveSecrets(host) {
  expect(await saveKey(host, `${MARK} api/key`)).toMatchObject({ ok: true });
  const secretEdits = { "/password": { action: "replace", value: `${MARK} pass&word` } };
  await host.call("instances.create", { id: "work", type: "careless.account", secretEdits });
}

async function lengths({ call }) {
  return [await call("key.length"), (await call("account", { method: "length" })).result];
}

async function inspectVault(dataDir: string) {
  await using host = await createHost({ dataDir, mode: "discovery", bundledPaths: [] });
  const { records } = await host.registry
    .port(storePort)
    .list({ prefix: "vault/secrets/", limit: 9 });
  return { report: await host.vault.check(), ciphertexts: records.map(({ value }) => value.data) };
}

test("IS-34 IS-38 after saving, using, failing and rotating beside a host, no file, log or answer has a secret", async () => {
  const { dir, data } = project();
  const host = await serveWith({ HOLDFAST_DEBUG: "1" }, dir);
  await saveSecrets(host);
  const failures = [
    await saveKey(host, `${MARK} is bad`),
    await host.request("key.fail"),
    await host.request("account", { method: "fail" }),
  ];
  expect(failures.map(({ ok }) => ok)).toEqual([false, false, false]);
  const oldKey = readFileSync(join(data, "secret.key"), "utf8").trim();
  const { ciphertexts } = await inspectVault(data);

  const rotated = await host.run("secrets", "rotate");
  expect(rotated).toMatchObject({ code: 0, stdout: expect.stringContaining("2 sets") });
  for (const old of [oldKey, ...ciphertexts, MARK]) expect(filesWith(data, old)).toEqual([]);
  await host.call("account", { method: "renew" });
  expect(await lengths(host)).toEqual([14, 17]);
  const views = [
    await host.call("instances.list"),
    await host.call("plugins.list"),
    await host.call("plugins.settings.get", { pluginId: "careless" }),
  ];
  const logs = await host.stop("SIGKILL");
  expect(filesWith(data, MARK)).toEqual([]);

  expect(`${logs.stdout}${logs.stderr}`.match(/using /g)).toHaveLength(3);
  const newKey = readFileSync(join(data, "secret.key"), "utf8").trim();
  const said = JSON.stringify([failures, views, rotated, logs]);
  for (const secret of [MARK, oldKey, newKey]) expect(said).not.toContain(secret);
  expect(await lengths(await serve(dir))).toEqual([14, 17]);
});

test("a key from the environment is hidden from plugins, is rotated with the host stopped, and doctor knows a wrong one", async () => {
  const { dir, data } = project();
  const old = { HOLDFAST_SECRET_KEY: KEY };
  const both = { ...old, HOLDFAST_NEW_SECRET_KEY: NEW_KEY };
  const run = (env, ...args: string[]) => startNode(dir, [BIN, ...args], env).ended;
  const refused = (text: string) => ({ code: 1, stderr: expect.stringContaining(text) });
  expect(await holdfast(tempDir(), "secrets", "rotate")).toMatchObject(refused("No host has used"));

  const host = await serveWith(old, dir);
  await saveSecrets(host);
  expect(JSON.stringify(await host.call("environment"))).not.toContain(KEY);
  expect(await run(both, "secrets", "rotate")).toMatchObject(refused("Stop it first"));
  await host.stop();
  expect(await run(old, "secrets", "rotate")).toMatchObject(refused("HOLDFAST_NEW_SECRET_KEY"));
  const { stdout } = await run(both, "secrets", "rotate", "--json");
  expect(JSON.parse(stdout)).toEqual({ ok: true, reencrypted: 2, forgotten: [] });

  expect(await run(old, "doctor")).toMatchObject({
    code: 1,
    stdout: expect.stringMatching(/error +secrets +The key in HOLDFAST_SECRET_KEY is not the one/),
  });
  expect(await lengths(await serveWith({ HOLDFAST_SECRET_KEY: NEW_KEY }, dir))).toEqual([14, 16]);
  for (const key of [KEY, NEW_KEY]) expect(filesWith(data, key)).toEqual([]);
});

test("a rotation killed at any step loses no secret, and the next one leaves nothing old", async () => {
  const { dir, data } = project();
  const host = await serve(dir);
  await saveSecrets(host);
  await host.stop();
  const { ciphertexts } = await inspectVault(data);
  const whole = { stored: 2, unreadable: [] };
  const killer = new URL("kill-at-step.mjs", import.meta.url).href;
  const outcomes = new Set<string>();

  for (let step = 1, code = null; code === null; step++) {
    const dataDir = join(dir, `killed-at-${step}`);
    cpSync(data, dataDir, { recursive: true });
    const args = ["--import", killer, BIN, "secrets", "rotate", "--data", dataDir];
    ({ code } = await startNode(dir, args, { KILL_AT_STEP: `${step}` }).ended);
    const after = await inspectVault(dataDir);
    expect(after.report).toEqual(whole);
    outcomes.add(`${code ?? "killed"} ${after.ciphertexts[0] === ciphertexts[0] ? "old" : "new"}`);

    await rotateSecretKey({ dataDir });
    expect((await inspectVault(dataDir)).report).toEqual(whole);
    expect(readdirSync(dataDir).filter((name) => name.startsWith("secret"))).toEqual([
      "secret.key",
    ]);
    expect(filesWith(dataDir, ciphertexts[0])).toEqual([]);
  }
  expect([...outcomes]).toEqual(["killed old", "killed new", "0 new"]);
}, 180_000);
