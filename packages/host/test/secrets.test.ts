import { existsSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { storePort } from "@holdfast/registry-core";
import { expect, test } from "vitest";
import { filesWith, tempDir } from "../../../test-support/files.js";
import { pluginFiles } from "../../../test-support/holdfast.js";
import { dataPaths, rotateSecretKey } from "../src/index.js";
import { keySourceOf } from "../src/secret-key.js";
import { testHost } from "./test-host.js";

// Written by the release that had no vault. "gone" was since uninstalled, and a fourth plugin's
// settings were reset, which left its secret in free pages.
const RELEASED = readFileSync(new URL("fixtures/plain-settings.sqlite", import.meta.url));
const MAIL = {
  name: "office",
  apiKey: "plain-secret-key",
  accounts: [{ user: "ada", token: "plain-secret-token" }],
};
const KEY = "ab".repeat(32);
const text = { type: "string" };
const account = { type: "object", properties: { token: { ...text, writeOnly: true } } };
const configSchema = {
  type: "object",
  properties: {
    name: text,
    apiKey: { ...text, "x-sensitive": true },
    accounts: { type: "array", items: account },
  },
};

function plugin(id: string) {
  const body = `api.registerGatewayMethod(api.id + ".config", () => api.pluginConfig);`;
  return pluginFiles(id, body, { configSchema });
}

function setUp(files = {}) {
  const dir = tempDir({ ...plugin("mail"), ...plugin("plain"), ...files });
  async function start(options = {}) {
    const host = await testHost(dir, options);
    await host.serve({ port: 0 });
    const { settings } = host.plugins;
    return {
      host,
      configOf: (id: string) => host.gateway.call(`${id}.config`),
      save: async (id, value) => settings.save(id, (await settings.read(id)).version, value),
      problems: async () =>
        (await host.plugins.list()).plugins
          .filter(({ status }) => status === "failed")
          .map(({ id, diagnostics }) => `${id} ${diagnostics[0].code}`),
    };
  }
  return { dir, paths: dataPaths(join(dir, "data")), start };
}

async function withSavedSecret() {
  const made = setUp();
  const { host, save } = await made.start();
  await save("plain", { name: "no secret" });
  expect(existsSync(made.paths.secretKey)).toBe(false);
  await save("mail", MAIL);
  await host.close();
  return made;
}

test("IS-34 settings that a release stored in plain text open whole, and none is left in any file", async () => {
  const { dir, paths, start } = setUp({ "data/store.sqlite": RELEASED });
  const visitor = await testHost(dir, { mode: "discovery", ownership: "owned" });
  await visitor.plugins.loadAll();
  await visitor.close();
  expect(existsSync(paths.secretKey)).toBe(false);
  expect(filesWith(paths.root, "plain-secret-deleted")).toEqual([paths.store]);

  const first = await start();
  expect(await first.configOf("mail")).toEqual(MAIL);
  expect(filesWith(paths.root, "plain-secret")).toEqual([]);
  await first.host.close();

  const reinstalled = join(tempDir(plugin("gone")), "plugins");
  const { configOf, host } = await start({ pluginPaths: [join(dir, "plugins"), reinstalled] });
  expect(await configOf("mail")).toEqual(MAIL);
  expect(await configOf("plain")).toEqual({ name: "no secret" });
  expect(await configOf("gone")).toEqual({ apiKey: "plain-secret-uninstalled" });
  expect(JSON.stringify(await host.plugins.settings.read("mail"))).not.toContain("plain-secret");
});

test("IS-34 a store with no secret is not rewritten at start; a rotation erases those deleted earlier", async () => {
  const { dir, paths, start } = setUp({ "data/store.sqlite": RELEASED });
  const visitor = await testHost(dir, { mode: "discovery" });
  const deletes = ["mail", "gone"].map((id) => ({ type: "delete", key: `plugins/settings/${id}` }));
  await visitor.registry.port(storePort).commit([], deletes);
  await visitor.close();
  await (await start()).host.close();
  expect(filesWith(paths.root, "plain-secret")).toEqual([paths.store]);
  await rotateSecretKey({ dataDir: paths.root });
  expect(filesWith(paths.root, "plain-secret")).toEqual([]);
});

test("IS-34 LD-4 a lost key fails only the plugins with secrets, is never made anew, and can be restored", async () => {
  const { paths, start } = await withSavedSecret();
  expect(statSync(paths.secretKey).mode & 0o777).toBe(0o600);
  const key = readFileSync(paths.secretKey, "utf8");
  rmSync(paths.secretKey);

  const { host, problems, save, configOf } = await start();
  expect(await problems()).toEqual(["mail SECRET_KEY_MISSING"]);
  expect(await configOf("plain")).toEqual({ name: "no secret" });
  await expect(save("mail", { name: "other" })).rejects.toThrow(/apiKey, accounts of "mail"/);
  await expect(save("plain", { apiKey: "a new one" })).rejects.toThrow(paths.secretKey);
  expect(existsSync(paths.secretKey)).toBe(false);

  writeFileSync(paths.secretKey, `\ufeff${key.trim().toUpperCase()}\r\n`);
  await host.plugins.reload(["mail"]);
  expect(await configOf("mail")).toEqual(MAIL);
});

test("LD-4 secrets whose key was given up are entered again, and the other settings stay", async () => {
  const { paths, start } = await withSavedSecret();
  rmSync(paths.secretKey);
  const dataDir = paths.root;
  await expect(rotateSecretKey({ dataDir })).rejects.toMatchObject({ code: "SECRET_KEY_MISSING" });
  expect(readdirSync(dataDir).filter((name) => name.startsWith("secret"))).toEqual([]);
  const { forgotten } = await rotateSecretKey({ dataDir, forgetUnreadable: true });
  expect(forgotten).toEqual(["plugins/mail"]);

  const { host, problems, save, configOf } = await start();
  expect(await problems()).toEqual(["mail SECRET_UNREADABLE"]);
  const { value, unreadable } = await host.plugins.settings.read("mail");
  expect([value, unreadable]).toEqual([{ name: "office" }, expect.stringContaining("apiKey")]);
  await save("mail", value);
  expect(await configOf("mail")).toEqual({ name: "office" });
});

test("LD-4 the config file can stand in for secrets that cannot be read", async () => {
  const { start } = await withSavedSecret();
  const config = { apiKey: "from the file", accounts: [] };
  const variables = { HOLDFAST_SECRET_KEY: KEY };
  const { configOf } = await start({
    variables,
    config: { plugins: { entries: { mail: { config } } } },
  });
  expect(await configOf("mail")).toEqual({ name: "office", ...config });
});

test("IS-33 a key from the environment is checked at once, makes no file, and is kept from the config", async () => {
  const { dir, paths, start } = setUp();
  const variables = { HOLDFAST_SECRET_KEY: ` ${KEY.toUpperCase()}\n` };
  const first = await start({ variables });
  await first.save("mail", MAIL);
  await first.host.close();
  expect(existsSync(paths.secretKey)).toBe(false);
  const second = await start({ variables: { HOLDFAST_SECRET_KEY: KEY } });
  expect(await second.configOf("mail")).toEqual(MAIL);

  const short = { variables: { HOLDFAST_SECRET_KEY: "abc" } };
  await expect(testHost(dir, short)).rejects.toThrow("HOLDFAST_SECRET_KEY must be 64 hex digits");
  const config = { mine: "${HOLDFAST_SECRET_KEY}" };
  await expect(testHost(dir, { variables, config })).rejects.toThrow("mine may not use");
});

test("IS-33 hosts that make the first key together all get the same one", async () => {
  const dir = tempDir();
  const racers = Array.from({ length: 20 }, async () => {
    const source = keySourceOf(dataPaths(dir), {});
    await source.create();
    return (await source.read()).join();
  });
  expect([...new Set(await Promise.all(racers))]).toEqual([expect.stringMatching(/^[\da-f]{64}$/)]);
  expect(readdirSync(dir)).toEqual(["secret.key"]);
});
