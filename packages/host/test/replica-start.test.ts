import { existsSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeEach, expect, test } from "vitest";
import { tempDir } from "../../../test-support/files.js";
import { pluginFiles } from "../../../test-support/holdfast.js";
import { type Postgres, query, startPostgres } from "../../../test-support/postgres.js";
import { SECRET_KEY, startDeployment, TOKEN } from "../../../test-support/replicas.js";
import { replicasPort } from "@holdfast/registry-core";
import { createHost, listPlugins, rotateSecretKey } from "../src/index.js";
import { testHost } from "./test-host.js";

const OTHER_KEY = "7b".repeat(32);
const OTHER_TOKEN = "another-token-0123456789";
const SECRETIVE = pluginFiles(
  "vaulted",
  `api.registerGatewayMethod("vaulted.key", () => api.pluginConfig.key?.toUpperCase());
   api.registerGatewayMethod("vaulted.sees", () => api.config);`,
  { configSchema: { type: "object", properties: { key: { type: "string", writeOnly: true } } } },
);

let postgres: Postgres;
beforeEach(async (context) => void (postgres ??= await startPostgres(context)));
afterAll(() => postgres?.stop());

async function saveKey(host, key: string) {
  const { version } = await host.call("plugins.settings.get", { pluginId: "vaulted" });
  await host.call("plugins.settings.save", { pluginId: "vaulted", version, value: { key } });
}

test("HO-1 the store is PostgreSQL, whose URL reaches no plugin and no log", async (context) => {
  const deployment = await startDeployment(context, { postgres, files: SECRETIVE });
  const host = await deployment.host();
  expect(existsSync(join(host.dataDir, "store.sqlite"))).toBe(false);
  expect(await host.call("vaulted.sees")).not.toHaveProperty("store");
  host.registry.logger.info(`${deployment.url} and ${postgres.password}`);
  expect(host.logs.at(-1)).toBe("info: [redacted] and [redacted]");

  deployment.writeConfig({ store: { maxConnections: 3 } });
  expect(await host.call("config.reload")).toMatchObject({ restartRequired: true });
});

test.for([
  [{ url: "mysql://me:hunter22@127.0.0.1/db" }, /store\.url is not a PostgreSQL URL/],
  [{ url: "postgres://me:hunter22#@127.0.0.1/db" }, /percent-encoded/],
  [{ URL: "postgres://me:hunter22@127.0.0.1/db" }, /store\.URL/],
  ["postgres://me:hunter22@127.0.0.1/db", /store must be object/],
] as const)("HO-1 the store key %j is refused, without its password", async ([store, problem]) => {
  const error = await createHost({ dataDir: tempDir(), config: { store } }).catch((it) => it);
  expect(error).toMatchObject({ code: "INVALID_CONFIG", message: expect.stringMatching(problem) });
  expect(error.message).not.toContain("hunter22");
});

test("HO-1 a plugin keeps a store key of its own", async () => {
  const config = { store: { url: "https://shop.example", currency: "EUR" } };
  expect((await testHost(tempDir(), { config })).registry.config).toEqual(config);
});

test("HO-1 a store in memory leaves the database alone, and a private host is no replica", async (context) => {
  const { configFile, url, ...deployment } = await startDeployment(context, {
    postgres,
    files: SECRETIVE,
  });
  await (await testHost(tempDir(), { configFile, storeInMemory: true })).serve({ port: 0 });
  expect(await query(url, "SELECT 1 FROM pg_namespace WHERE nspname = 'holdfast'")).toEqual([]);

  const host = await deployment.host();
  await host.call("plugins.setEnabled", { pluginId: "vaulted", enabled: false });
  const listed = await listPlugins({ dataDir: tempDir(), configFile, bundledPaths: [] });
  expect(listed).toMatchObject([{ id: "vaulted", enabled: false }]);
  const brief = await testHost(tempDir(), { configFile, mode: "discovery" });
  await brief.plugins.loadAll();
  expect(await host.registry.port(replicasPort).others()).toEqual([]);
});

test("HO-2 data that is left in SQLite is warned of", async (context) => {
  const deployment = await startDeployment(context, { postgres, files: SECRETIVE });
  const alone = await testHost(deployment.dir);
  await alone.plugins.setEnabled("vaulted", false);
  await alone.close();

  const moved = await deployment.host({ dataDir: join(deployment.dir, "data") });
  expect(moved.logs.join()).toMatch(/warn.*store\.sqlite.*store export.*store import/);
  expect((await deployment.host()).configWarnings).toEqual([]);
});

test("HO-3 a replica generates neither token nor key", async (context) => {
  const deployment = await startDeployment(context, { postgres });
  const dataDir = tempDir();
  await expect(deployment.host({ dataDir, token: undefined })).rejects.toMatchObject({
    code: "TOKEN_MISSING",
  });
  await expect(deployment.host({ dataDir, variables: {} })).rejects.toMatchObject({
    code: "SECRET_KEY_MISSING",
  });
  expect(["token", "secret.key"].filter((name) => existsSync(join(dataDir, name)))).toEqual([]);
});

test("HO-3 a replica with another token or key does not start", async (context) => {
  const deployment = await startDeployment(context, { postgres });
  const first = await deployment.host();
  await expect(deployment.host({ token: OTHER_TOKEN })).rejects.toMatchObject({
    code: "TOKEN_DIFFERS",
  });
  await first.close();
  const variables = { HOLDFAST_SECRET_KEY: OTHER_KEY };
  await expect(deployment.host({ variables })).rejects.toMatchObject({ code: "SECRET_KEY_WRONG" });
  // With none running, there is nothing to differ from.
  await deployment.host({ token: OTHER_TOKEN });
});

test("HO-3 of two that start at once with different tokens, at most one serves", async (context) => {
  const deployment = await startDeployment(context, { postgres });
  const starts = [deployment.host(), deployment.host({ token: OTHER_TOKEN })];
  await expect(Promise.all(starts)).rejects.toMatchObject({ code: "TOKEN_DIFFERS" });
  await Promise.allSettled(starts);
});

test("HO-4 a token is replaced one replica at a time", async (context) => {
  const deployment = await startDeployment(context, { postgres });
  const old = await deployment.host();
  const tokens = [{ token: TOKEN, scopes: ["operator.admin"] }];
  deployment.writeConfig({ gateway: { auth: { tokens } } });
  await deployment.host({ token: OTHER_TOKEN });
  await old.close();
  deployment.writeConfig();
  const last = await deployment.host({ token: OTHER_TOKEN });
  expect((await last.post("plugins.list")).status).toBe(200);
});

test("HO-4 the key is rotated under replicas that were started with both", async (context) => {
  const deployment = await startDeployment(context, { postgres, files: SECRETIVE });
  const both = { HOLDFAST_SECRET_KEY: SECRET_KEY, HOLDFAST_NEW_SECRET_KEY: OTHER_KEY };
  const rotate = (variables: Record<string, string>) =>
    rotateSecretKey({ dataDir: tempDir(), configFile: deployment.configFile, variables });
  const unprepared = await deployment.host();
  const prepared = await deployment.host({ variables: both });
  await saveKey(unprepared, "first-secret");

  await expect(rotate({})).rejects.toThrow(/only one replica's data directory/);
  await expect(rotate(both)).rejects.toThrow(unprepared.registry.port(replicasPort).id);
  await unprepared.close();
  expect(await rotate(both)).toEqual({ reencrypted: 1, forgotten: [] });

  const renewed = await deployment.host({ variables: { HOLDFAST_SECRET_KEY: OTHER_KEY } });
  expect(await renewed.call("vaulted.key")).toBe("FIRST-SECRET");
  await saveKey(prepared, "second-secret");
  expect(await renewed.call("vaulted.key")).toBe("SECOND-SECRET");
  await expect(deployment.host()).rejects.toMatchObject({ code: "SECRET_KEY_WRONG" });
});

test("a plugin that needs the synchronous store fails alone, and no bundled one does", async (context) => {
  const body = `api.runtime.state.openSyncKeyedStore({ namespace: "seen", maxEntries: 9 });`;
  const deployment = await startDeployment(context, { postgres, files: pluginFiles("old", body) });
  const host = await deployment.host({ bundledPaths: undefined });
  const { plugins } = await host.call("plugins.list");
  const faulty = plugins.filter(({ status }) => status === "failed" || status === "degraded");
  expect(faulty).toHaveLength(1);
  expect(JSON.stringify(faulty[0].diagnostics)).toMatch(/old.*PostgreSQL.*Use openKeyedStore/);
});
