import { once } from "node:events";
import { createServer } from "node:http";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { pluginAt, pluginManagerContract } from "@holdfast/loader";
import { defineContract } from "@holdfast/registry-core";
import { expect, onTestFinished, test } from "vitest";
import { tempDir } from "../../../test-support/files.js";
import { testRegistry } from "../../../test-support/registry.js";
import { interopModules, openclawFormat, picloomFormat } from "../src/index.js";

const LOADING = { formats: [openclawFormat, picloomFormat], hostModules: interopModules };
const IDENTITY = { id: "acme.demo", version: "1.2.0", kind: "path", apiVersion: 1 };

const manifest = (changes = {}) =>
  JSON.stringify({ ...IDENTITY, entry: "index.js", author: "Acme", ...changes }, null, 2);
const module = (members = "", changes = {}) => `
  export default { ...${JSON.stringify({ ...IDENTITY, ...changes })}, ${members} };`;

/** Shows what the format hands over. The examples' test runs such plugins on the whole host. */
function recorder() {
  const definitions = [];
  const api = () => ({ registerFilePlugin: (definition) => void definitions.push(definition) });
  const contract = defineContract({ name: "file-pipeline", setup: () => ({ api }) });
  return { definitions, contract };
}

async function load(files, folder = "") {
  const { definitions, contract } = recorder();
  const registry = testRegistry({ contracts: [contract] });
  await registry.load(await pluginAt(join(tempDir(files), folder), LOADING));
  return { definition: definitions[0] };
}

async function listed(files) {
  const manager = pluginManagerContract({ ...LOADING, baseDir: tempDir(files), paths: ["."] });
  const registry = testRegistry({ contracts: [manager, recorder().contract] });
  await registry.get(manager).loadAll();
  const { plugins } = await registry.get(manager).list();
  return plugins.map(({ id, status }) => [id, status]);
}

test("FP-37 the source form loads, with its manifest, shared code and a BOM and CRLF", async () => {
  const { definition } = await load(
    {
      "shared/texts.ts": 'export const messages: object = { de: { name: "Größe" } };',
      "demo/plugin.json": `\uFEFF${manifest().replaceAll("\n", "\r\n")}`,
      "demo/package.json": '{ "version": "0.0.0", "dependencies": { "@picloom/plugin-sdk": "*" } }',
      "demo/src/index.ts": `
        import { logicalKey, type Definition } from "@picloom/plugin-sdk";
        import { messages } from "../../shared/texts";
        import manifest from "../plugin.json";
        const texts = { defaultLocale: "de", nameKey: "name", messages };
        export default { ...manifest, ...texts, key: logicalKey("a/b") } as Definition;`,
    },
    "demo",
  );
  expect(definition).toMatchObject({
    ...IDENTITY,
    key: "a/b",
    messages: { de: { name: "Größe" } },
  });
});

test("FP-37 a file that Bun built wins over the source, and reaches Node's modules", async () => {
  const { definition } = await load({
    "plugin.json": manifest(),
    "src/index.ts": module(),
    "index.js": `// @bun
      var __require = import.meta.require;
      ${module('found: __require("path").relative(import.meta.dir, import.meta.path)')}`,
  });
  expect(definition.found).toBe("index.js");
});

test("IS-55 the SDK has each of Picloom's exports", async () => {
  const sdk = await interopModules["@picloom/plugin-sdk"]();
  expect(Object.keys(sdk).sort()).toEqual([
    "PluginError",
    "contained",
    "isPluginError",
    "logicalKey",
    "normalizePluginErrorCode",
    "pluginErrorCodes",
    "remove",
    "retainStream",
    "safePath",
    "withAbortSignal",
    "writeStream",
  ]);
  expect(["IO", "OTHER"].map(sdk.normalizePluginErrorCode)).toEqual(["IO", "FAILED"]);
});

test("a stream can be a request's body, as on Bun", async () => {
  const server = createServer((req, res) => req.pipe(res)).listen(0, "127.0.0.1");
  onTestFinished(() => void server.close());
  await once(server, "listening");
  const senders = "fetch, globalThis.fetch, (...args) => fetch(new Request(...args))";
  const files = { "plugin.json": manifest(), "index.js": module(`senders: [${senders}]`) };

  for (const send of (await load(files)).definition.senders) {
    const headers = new Headers({ "Content-Length": "4" });
    const init = { method: "PUT", body: new Blob(["echo"]).stream(), headers, redirect: "error" };
    const response = await send(`http://127.0.0.1:${server.address().port}`, init);
    expect(await text(response.body)).toBe("echo");
  }
});

test.each([
  ["id", "acme.other"],
  ["version", "1.3.0"],
  ["kind", "storage"],
  ["apiVersion", 2],
])("FP-39 the module's %s must be the manifest's", async (field, value) => {
  const files = { "plugin.json": manifest(), "index.js": module("", { [field]: value }) };
  await expect(load(files)).rejects.toMatchObject({ code: "INVALID_PLUGIN", field });
});

test.each([
  ["id", "builtin.resize"],
  ["id", undefined],
  ["version", 1],
  ["kind", "procesor"],
  ["apiVersion", 2],
  ["entry", undefined],
  ["entry", "../index.js"],
])("FP-39 a manifest whose %s is %s is refused by that name", async (field, value) => {
  const files = { "plugin.json": manifest({ [field]: value }), "index.js": module() };
  await expect(load(files)).rejects.toMatchObject({ field, remedy: expect.any(String) });
});

test("a broken file says what is wrong with it", async () => {
  for (const [files, message] of [
    [{ "plugin.json": manifest().replace(",", "") }, "plugin.json:3:3"],
    [{ "plugin.json": Buffer.from(`\uFEFF${manifest()}`, "utf16le") }, "is not UTF-8"],
    [{ "plugin.json": '{ "name": "other" }' }, "its plugin.json is not Picloom's"],
    [{ "index.js": "export const named = 1;" }, "does not export a Picloom plugin"],
  ]) {
    const loading = load({ "plugin.json": manifest(), "index.js": module(), ...files });
    await expect(loading).rejects.toThrow(message);
  }
});

test("another program's plugin.json beside or among plugins changes nothing", async () => {
  const plugin = "export default () => {};";
  expect(
    await listed({
      "plugin.json": '{ "id": "dashboards", "version": "1.0.0", "entry": "main.js" }',
      "both/holdfast.plugin.json": '{ "id": "both", "configSchema": {} }',
      "both/plugin.json": manifest({ id: "acme.both" }),
      "both/index.js": plugin,
      "cluster/plugin.json": '{ "apiVersion": "v1", "kind": "ConfigMap" }',
      "folder/plugin.json/inside": "",
      "garbled/plugin.json": "{ not JSON",
      "picloom/plugin.json": manifest(),
      "picloom/index.js": module(),
    }),
  ).toEqual([
    ["both", "active"],
    ["acme.demo", "active"],
  ]);
});
