import { mkdirSync, readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { tempDir } from "../../../test-support/files.js";
import { hostIn, type HostSetup, offered, offering, pluginFiles } from "./support.js";

const SOURCE = `import { word } from "./word"; import * as kit from "kit";
${offering("[word, { ...kit }]")}`;
const supplying = (kit: object) => ({ hostModules: { kit: async () => kit } });

function installation(files: Record<string, string> = {}) {
  const dir = tempDir({
    ...pluginFiles("demo", SOURCE, { enabledByDefault: true }),
    "demo/word.js": 'export const word = "built";',
    ...files,
  });
  const cacheDir = tempDir({});
  const kept = () => readdirSync(cacheDir).map((name) => join(cacheDir, name));

  async function start(setup: HostSetup = {}) {
    const usual = { paths: [], bundledPaths: ["demo"], cacheDir, ...supplying({ a: 1 }) };
    const { manager, registry } = hostIn(dir, { ...usual, ...setup });
    await manager.loadAll();
    return { manager, value: () => offered(registry) };
  }

  /** Starts once, and marks what was kept, so that a test can tell where code came from. */
  async function prime() {
    await start();
    expect(kept()).toHaveLength(1);
    const [file] = kept();
    writeFileSync(file, readFileSync(file, "utf8").replace('\\"built\\"', '\\"kept\\"'));
  }
  return { dir, kept, start, prime };
}

test("a later start runs the kept code, and a reload builds afresh", async () => {
  const { start, prime } = installation();
  await prime();
  const { manager, value } = await start(supplying({ a: 2 }));
  expect(value()).toEqual(["kept", { a: 2 }]);
  await manager.reload(["demo"]);
  expect(value()).toEqual(["built", { a: 2 }]);
});

test.each(["word.js", "word.ts"])("writing %s outdates the kept code", async (name) => {
  const { dir, start, prime } = installation();
  await prime();
  writeFileSync(join(dir, "demo", name), 'export const word = "edited";');
  expect((await start()).value()[0]).toBe("edited");
});

test("a host module's new export outdates the kept code", async () => {
  const { start, prime } = installation();
  await prime();
  expect((await start(supplying({ a: 1, b: 2 }))).value()).toEqual(["built", { a: 1, b: 2 }]);
});

test("a dependency is imported by kept code, and outdates it by moving", async () => {
  const { dir, start, prime } = installation({
    "demo/word.js": 'import { end } from "far"; export const word = "built" + end;',
    "node_modules/far/index.js": 'exports.end = "!";',
  });
  await prime();
  expect((await start()).value()[0]).toBe("kept!");
  const modules = join(dir, "node_modules");
  renameSync(join(modules, "far/index.js"), join(modules, "far/main.js"));
  writeFileSync(join(modules, "far/package.json"), '{ "main": "main.js" }');
  expect((await start()).value()[0]).toBe("built!");
});

test("a damaged or unusable cache does not keep a plugin from loading", async () => {
  const { kept, start, prime } = installation();
  await prime();
  writeFileSync(kept()[0], '{"code":');
  expect((await start()).value()[0]).toBe("built");
  expect((await start({ cacheDir: kept()[0] })).value()[0]).toBe("built");
});

test("a start that cannot keep its code leaves no draft", async () => {
  const { kept, start, prime } = installation();
  await prime();
  const [file] = kept();
  rmSync(file);
  mkdirSync(file);
  expect((await start()).value()[0]).toBe("built");
  expect(kept()).toEqual([file]);
});

test.each([
  ["is not bundled", {}, { paths: ["demo"] }],
  ["imports a file outside it", { "demo/word.js": 'export * from "../far.js";' }, {}],
  [
    "lacks a package",
    { "demo/word.js": 'export const word = "built", f = () => import("no");' },
    {},
  ],
])("nothing is kept of a plugin that %s", async (_, files, setup) => {
  const { kept, start } = installation({
    "far.js": 'export const word = "built";',
    ...files,
  });
  expect((await start(setup)).value()[0]).toBe("built");
  expect(kept()).toEqual([]);
});
