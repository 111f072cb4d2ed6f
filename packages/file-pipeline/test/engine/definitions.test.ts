import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { definitionOf, descriptor, engineHost, identity, memoryStorage } from "./support.js";

const path = definitionOf("demo", "path");
const processor = (stages) => ({ ...identity("demo"), kind: "processor", stages });
const paramsSchema = { type: "object", properties: {}, additionalProperties: false };

function local(field: object, configPath = "/disk/root") {
  const object = (properties) => ({ type: "object", properties, additionalProperties: false });
  return {
    ...definitionOf("demo", "storage", memoryStorage()),
    configSchema: object({ disk: object({ root: field }) }),
    localDirectory: { configPath },
  };
}

test.each([
  ["FP-37", "definition", null],
  ["FP-37", "id", { ...path, id: "a:b" }],
  ["FP-37", "version", { ...path, version: 1 }],
  ["FP-37", "apiVersion", { ...path, apiVersion: 2 }],
  ["FP-37", "kind", { ...path, kind: "filter" }],
  ["FP-37", "messages", { ...path, messages: undefined }],
  ["FP-37", "defaultLocale", { ...path, defaultLocale: "fr" }],
  ["FP-37", "nameKey", { ...path, nameKey: "other" }],
  ["FP-37", "descriptionKey", { ...path, descriptionKey: "other" }],
  ["FP-38", "createInstance", { ...path, createInstance: undefined }],
  ["FP-38", "paramsSchema", { ...path, paramsSchema }],
  ["FP-38", "stages", { ...path, stages: {} }],
  ["FP-38", "stages", processor({})],
  ["FP-38", "stages.postSave", processor({ postSave: descriptor() })],
  ["FP-38", "stages.access.configSchemaVersion", processor({ access: {} })],
  [
    "FP-38",
    "stages.post_save.paramsSchema",
    processor({ post_save: { ...descriptor(), paramsSchema } }),
  ],
  ["FP-48", "localDirectory", { ...path, localDirectory: { configPath: "/a" } }],
  ["FP-48", "localDirectory.configPath", local({ type: "string" })],
  ["FP-48", "localDirectory.configPath", local({ type: "integer", "x-immutable": true })],
  ["FP-48", "localDirectory.configPath", local({ type: "string", "x-immutable": true }, "/other")],
  [
    "FP-48",
    "localDirectory.configPath",
    local({ type: "string", "x-immutable": true, "x-sensitive": true }),
  ],
])("%s a bad %s is refused at load by name", async (_rule, field, definition) => {
  const host = await engineHost();
  const { diagnostics } = await host.load("plugin", definition);
  expect(diagnostics).toMatchObject([{ code: "INVALID_REGISTRATION", field }]);
  expect(await host.instances.types()).toEqual([]);
});

test("FP-38 each stage is a type, whose instances serve that stage alone", async () => {
  const host = await engineHost();
  const stage = descriptor({ check() {}, process() {}, execute() {} });
  await host.load("plugin", processor({ upload: stage, access: stage, post_save: stage }));
  const types = await host.instances.types();
  expect(Object.fromEntries(types.map(({ id, role }) => [id, role]))).toEqual({
    "demo:upload": "upload",
    "demo:access": "access",
    "demo:post_save": "post_save",
  });
  await host.instances.create({ id: "reader", type: "demo:access" });
  await expect(host.upload([{ id: "step", instance: "reader" }])).rejects.toMatchObject({
    code: "INSTANCE_UNAVAILABLE",
  });
});

test("FP-39 builtin. is for bundled plugins", async () => {
  const host = await engineHost();
  const definition = { ...path, id: "builtin.demo" };
  const outside = await host.load("outside", definition, { origin: "external" });
  expect(outside.diagnostics).toMatchObject([{ field: "id" }]);
  expect((await host.load("inside", definition, { origin: "bundled" })).diagnostics).toEqual([]);
});

test("FP-39 an id registers once, and a reload replaces it", async () => {
  const host = await engineHost();
  await host.load("one", definitionOf("demo", "upload"));
  expect((await host.load("one", definitionOf("demo", "upload"))).diagnostics).toEqual([]);
  const other = await host.load("two", definitionOf("demo", "access"));
  expect(other.diagnostics).toMatchObject([{ code: "NAME_TAKEN" }]);
  expect(await host.instances.types()).toMatchObject([{ id: "demo:upload", version: "1.2.3" }]);
});

test("FP-48 a local directory is resolved on save, and may be saved again as it was typed", async () => {
  const host = await engineHost();
  await host.load("plugin", local({ type: "string", "x-immutable": true }));
  const config = { disk: { root: "photos" } };
  const { id, version, ...view } = await host.instances.create({ type: "demo", config });
  expect(view.config).toEqual({ disk: { root: join(host.dataDir, "photos") } });
  const again = await host.instances.update({ id, expectedVersion: version, config });
  expect(again.config).toEqual(view.config);
});

test("FP-48 a local directory may not be the data directory, or hold it", async () => {
  const host = await engineHost();
  await host.load("plugin", local({ type: "string", "x-immutable": true }));
  symlinkSync(host.dataDir, join(host.dataDir, "link"));
  const create = (root) => host.instances.create({ type: "demo", config: { disk: { root } } });
  for (const root of ["", ".", "..", "/", "link", host.dataDir]) {
    await expect(create(root)).rejects.toMatchObject({
      code: "CONFIG_INVALID",
      details: { problems: [{ path: "/disk/root" }] },
    });
  }
  expect(await create(host.dataDir.slice(0, -1))).toMatchObject({ status: "ready" });
});
