import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { tempDir } from "../../../../test-support/files.js";
import { holdfast } from "../../../../test-support/holdfast.js";
import { createProgram } from "../../src/program.js";
import { check, project } from "./check.js";

test("one pass reports every import, export and member that is lacking, and then runs", async () => {
  const dir = project(
    `
import { definePluginEntry, noSuchA, noSuchB, OnlyAType } from "openclaw/plugin-sdk/core";
import { one } from "openclaw/plugin-sdk/no-such-path";
import * as sdk from "openclaw/plugin-sdk/core";
import { helper } from "./helper.js"; import "./unused.mjs";
export default definePluginEntry({ id: "p", name: "P", description: "", register(host: OnlyAType) {
  noSuchA(noSuchB, one(), sdk.noSuchC());
  host.registerMemoryCapability({});
  const { runtime } = host;
  runtime.channel.send();
  helper(host);
  host.registerChannel({});
  host.registerTool({ name: "" });
  host.getRunContext({ runId: "r", namespace: "n" });
  setInterval(() => {}, 60_000);
} });`,
    {
      "p/unused.mjs": 'import { noSuchD } from "openclaw/plugin-sdk/core";',
      "p/helper.js": [
        'const { gone } = require("not-installed-here");',
        "exports.helper = (given) => given.registerWebSearchProvider(gone);",
      ].join("\n"),
    },
  );

  const { code, found } = await check(dir);

  expect(found).toEqual([
    "error MODULE_NOT_FOUND helper.js:1",
    "error UNSUPPORTED_API helper.js:2",
    "error UNSUPPORTED_EXPORT index.ts:1",
    "error UNSUPPORTED_EXPORT index.ts:1",
    "error UNSUPPORTED_IMPORT index.ts:2",
    "error UNSUPPORTED_EXPORT index.ts:6",
    "error UNSUPPORTED_API index.ts:7",
    "error UNSUPPORTED_API index.ts:9",
    "error UNSUPPORTED_REGISTRATION index.ts:11",
    "error INVALID_REGISTRATION index.ts:12",
    expect.stringMatching(/ DEPRECATED_API index.ts:13$/),
    "error LEFTOVER_TIMER index.ts:14",
    "error UNSUPPORTED_EXPORT unused.mjs:1",
  ]);
  expect(code).toBe(1);
});

test("what the plugin tests for, and another object named api, are no faults", async () => {
  const dir = project(`
import type { Nothing } from "openclaw/plugin-sdk/no-such-path";
import { AlsoAType } from "openclaw/plugin-sdk/nor-this";
try { require("an-optional-package"); } catch {}
export const users = (api: Nothing): AlsoAType => api.listUsers();
export const posts = (clients) => clients.map((api) => api.listPosts());
export default function (api) {
  api.registerMemoryCapability?.({});
  if (typeof api.registerReload === "function") api.registerReload({});
  if ("subagent" in api.runtime) api.runtime.subagent.run();
  api.logger.info(String(api.pluginConfig.anything?.at.all));
}`);

  const { code, found } = await check(dir);

  expect(found).toEqual([
    "note MODULE_NOT_FOUND index.ts:3",
    "note UNSUPPORTED_API index.ts:7",
    "note UNSUPPORTED_API index.ts:8",
    "note UNSUPPORTED_API index.ts:9",
  ]);
  expect(code).toBe(0);
});

test("--static runs no code, even of a plugin that the config loads, and reads like a compiler", async () => {
  const mark = join(tempDir(), "ran");
  const lines = [
    `\uFEFFimport { writeFileSync } from "node:fs"; writeFileSync(${JSON.stringify(mark)}, "");`,
    "export default (api) => {",
    "  api.registerWidgetPresenter({});",
    "};",
  ];
  const config = { "holdfast.config.json5": '{ plugins: { load: { paths: ["p"] } } }' };
  const dir = project(lines.join("\r\n"), config);

  const { code, stdout } = await holdfast(dir, "check", "p", "--static");

  expect(stdout.split("\n")).toEqual([
    "p/index.ts:3:7: error UNSUPPORTED_API: This host has no api.registerWidgetPresenter.",
    "  3 |   api.registerWidgetPresenter({});",
    "    |       ^",
    "  help: Do without it, or test for it before use.",
    "",
    "p: 1 error (source)",
    "",
  ]);
  expect([code, existsSync(mark)]).toEqual([1, false]);
});

test("a syntax error, a missing file and a missing manifest are reported", async () => {
  const broken = project('import "./bad.js";\nimport "./gone.js";', { "p/bad.js": "\nlet = = 1;" });

  expect((await check(broken)).found).toEqual([
    "error INVALID_SOURCE bad.js:2",
    "error MODULE_NOT_FOUND index.ts:2",
  ]);
  expect(await check(tempDir())).toMatchObject({ code: 1, found: ["error MANIFEST_MISSING"] });
});

test("a plugin's own command named check stays the plugin's", async () => {
  const dir = project(
    `export default (api) => api.registerCli(
      ({ program }) => program.command("check").argument("<what>").action(() => console.log("mine")),
      { commands: ["check"] },
    );`,
    { "holdfast.config.json5": '{ plugins: { load: { paths: ["p"] } } }' },
  );

  expect(await holdfast(dir, "check", "disks")).toMatchObject({ code: 0, stdout: "mine\n" });
});

test("the help promises no default config", () => {
  const command = createProgram().commands.find((it) => it.name() === "check");

  const help = command.helpInformation().replace(/\s+/g, " ");

  expect(help).toMatch(/--config <file> [^(]*\(default: none\)/);
  expect(help).not.toContain("default: holdfast.config.json5");
});
