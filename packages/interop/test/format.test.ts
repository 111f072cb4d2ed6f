import { join } from "node:path";
import { expect, test } from "vitest";
import { openclawPlugin, says } from "./support.js";

const files = { "index.ts": says("source"), "out/main.js": says("runtime") };
const extensions = ["./index.ts"];

async function run(openclaw: object, present: Record<string, string> = files) {
  const plugin = await openclawPlugin(present, { openclaw });
  await plugin.load();
  return plugin.logged;
}

test("API-2 a declared runtime entry wins, and is an error if missing", async () => {
  expect(await run({ extensions })).toEqual(["source"]);
  expect(await run({ extensions, runtimeExtensions: ["./out/main.js"] })).toEqual(["runtime"]);
  await expect(run({ extensions, runtimeExtensions: ["./index.js"] })).rejects.toThrow(
    'package.json: openclaw.runtimeExtensions.0 is "./index.js", which does not exist',
  );
});

test("API-2 built JavaScript stands in for a missing entry", async () => {
  expect(await run({ extensions }, { "dist/index.js": says("built") })).toEqual(["built"]);
});

test("API-2 several entries register in turn, and none means the index", async () => {
  expect(await run({ extensions: ["out/main.js", "index.ts"] })).toEqual(["runtime", "source"]);
  expect(await run({})).toEqual(["source"]);
});

test.each([
  ["openclaw.extensions", { extensions: "./index.ts" }],
  ["openclaw.extensions.0", { extensions: ["../index.ts"] }],
  ["openclaw.runtimeExtensions", { extensions, runtimeExtensions: ["a.js", "b.js"] }],
  ["openclaw.install.minHostVersion", { extensions, install: { minHostVersion: ">=2026.10.1" } }],
  ["openclaw.compat.pluginApi", { extensions, compat: { pluginApi: "latest" } }],
])("API-1 a bad %s is named with its file", async (field, openclaw) => {
  const plugin = await openclawPlugin(files, { openclaw });
  await expect(plugin.load()).rejects.toMatchObject({
    field,
    message: expect.stringContaining(`${join(plugin.dir, "package.json")}: ${field} `),
    remedy: expect.any(String),
  });
});

test.each([">=2026.5.27", ">= 2026.9.6", "^2025.12.1-beta.2"])(
  "the floor %s is met",
  async (floor) => {
    expect(await run({ extensions, compat: { pluginApi: floor } })).toEqual(["source"]);
  },
);

const SAYS = '(api) => api.logger.info("loaded")';
const COMPILED = 'Object.defineProperty(exports, "__esModule", { value: true });';

test.each([
  ["index.cjs", `module.exports = ${SAYS};`],
  ["index.cjs", `${COMPILED} exports.default = { id: "demo", register: ${SAYS} };`],
  ["index.cjs", `exports.register = ${SAYS};`],
  ["index.js", `export const activate = ${SAYS};`],
  ["index.js", `export default { say: ${SAYS}, activate(api) { this.say(api); } };`],
  ["index.js", `export default { register: ${SAYS}, activate() { throw new Error(); } };`],
])("API-3 %s may be: %s", async (file, source) => {
  const openclaw = { extensions: [file] };
  const { load, logged } = await openclawPlugin({ [file]: source }, { openclaw });
  await load();
  expect(logged).toEqual(["loaded"]);
});
