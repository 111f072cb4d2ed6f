import { join } from "node:path";
import { expect, test } from "vitest";
import { tempDir, writeFiles } from "../../../test-support/files.js";
import { pluginFiles } from "../../../test-support/holdfast.js";
import { createHost } from "../src/index.js";
import { testHost } from "./test-host.js";

const configFile = (config) => ({ "config.json5": JSON.stringify(config), "plugins/.keep": "" });

async function serving(config) {
  const dir = tempDir(configFile(config));
  const lines = [];
  const log = (_level, message) => lines.push(message);
  const host = await testHost(dir, { configFile: join(dir, "config.json5"), log });
  await host.serve({ port: 0 });
  return { dir, host, lines };
}

test("OpenClaw's harmless settings are named and dropped, and the host starts", async () => {
  const { host, lines } = await serving({
    gateway: { mode: "local", remote: { token: "far-away" }, tls: { enabled: false } },
    plugins: { slots: { memory: "none" } },
    tools: { profile: "full" },
  });

  const fields = "gateway.mode, gateway.remote, plugins.slots, gateway.tls, tools.profile";
  expect(lines).toEqual([expect.stringContaining(`are ignored: ${fields}.`)]);
  expect(host.registry.config).toEqual({ gateway: {}, plugins: {}, tools: {} });
});

test.each([
  [{ gateway: { tls: { enabled: true } } }, "gateway.tls", /would not enforce.*TLS proxy/],
  [{ gateway: { auth: { password: "hunter2" } } }, "gateway.auth.password", /would not enforce/],
  [{ tools: { profile: "minimal" } }, "tools.profile", /would not enforce/],
  [{ $include: "./limits.json5" }, "$include", /copy the included/],
  [{ gateway: { mode: "local", prot: 1 } }, "gateway.prot", /not a known field/],
  [
    { gateway: { auth: { token: "${GATEWAY_TOKEN}" } } },
    "gateway.auth.token",
    /GATEWAY_TOKEN, which is not set/,
  ],
  [
    { gateway: { auth: { tokens: [{ token: "${READER}", scopes: [] }] } } },
    "gateway.auth.tokens.0.token",
    /READER, which is not set/,
  ],
])("%j is refused", async (config, field, message) => {
  await expect(createHost({ dataDir: tempDir(), config })).rejects.toMatchObject({
    code: "INVALID_CONFIG",
    field,
    message: expect.stringMatching(message),
  });
});

test("keys that the host does not read are named once", async () => {
  const { dir, host, lines } = await serving({ $schema: "x", plugin: {} });

  writeFiles(dir, configFile({ plugin: {}, tools: {} }));
  await host.reloadConfig();

  expect(lines).toEqual([expect.stringMatching(/config\.json5: .*applies nothing.*: plugin\. /)]);
});

test("variables are expanded once, and can be escaped", async () => {
  const config = {
    gateway: { auth: { token: "${TOKEN}" } },
    tools: { allow: ["${A}-${A}", "$${A}", "${lower}"] },
  };
  const variables = { TOKEN: "from-the-environment", A: "$&${TOKEN}" };

  const host = await testHost(tempDir(), { config, variables });

  expect(host.token).toBe("from-the-environment");
  expect(host.registry.config.tools.allow).toEqual(["$&${TOKEN}-$&${TOKEN}", "${A}", "${lower}"]);
});

test("GW-11 a provider's key that a reload adds is a secret before a plugin sees it", async () => {
  const tell = "api.logger.info(`key: ${api.config.models?.providers.mine.apiKey}`);";
  const dir = tempDir({ ...configFile({}), ...pluginFiles("teller", tell) });
  const lines = [];
  const log = (_level, message) => lines.push(message);
  const host = await testHost(dir, { configFile: join(dir, "config.json5"), log });
  await host.serve({ port: 0 });

  const models = { providers: { mine: { baseUrl: "http://127.0.0.1:1", apiKey: "the-new-key" } } };
  const plugins = { entries: { teller: { config: { changed: true } } } };
  writeFiles(dir, configFile({ models, plugins }));
  await host.reloadConfig();

  expect(lines).toContain("key: [redacted]");
});

test("a plugin keeps its own files, instances and previews keys, also over a reload", async () => {
  const own = { files: ["a.txt"], instances: { first: { url: "x" } }, previews: { width: 3 } };
  const { dir, host, lines } = await serving(own);
  expect(host.registry.config).toEqual(own);

  const edited = { ...own, previews: true };
  writeFiles(dir, configFile(edited));
  await host.reloadConfig();

  expect(host.registry.config).toEqual(edited);
  expect(lines).toEqual([expect.stringMatching(/none of the host's.*files, instances, previews/)]);
});

test.each([
  [{ files: { guestUploads: true, limit: 1 } }, /files\.limit/],
  [{ instances: { mine: { config: {} } } }, /instances\.mine/],
  [{ Files: { guestUploads: true } }, /Write it as "files"/],
])("a mistake beside the host's own fields is an error: %j", async (config, message) => {
  await expect(serving(config)).rejects.toThrow(message);
});
