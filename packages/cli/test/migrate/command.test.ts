import { execFileSync } from "node:child_process";
import { chmodSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { createHost, FLAT_API_RECORD } from "@holdfast/host";
import { expect, onTestFinished, test } from "vitest";
import { tempDir } from "../../../../test-support/files.js";
import { holdfast } from "../../../../test-support/holdfast.js";

const ALL_CALLS = `import { flatApi } from "@holdfast/flat-api/plugin";
export default {
  id: "old",
  uses: [flatApi],
  register(api) {
    api.registerSessionExtension({ namespace: "notes", description: "Notes." });
    api.registerSessionAction({ id: "act", handler: () => ({}) });
    api.registerControlUiDescriptor({ id: "panel", label: "Panel" });
    api.registerAgentEventSubscription({ id: "events", handle() {} });
    api.registerRuntimeLifecycle({ id: "end", cleanup() {} });
    api.registerSessionSchedulerJob({ id: "job", sessionKey: "main", kind: "watch" });
    globalThis.callTheRest = async () => {
      const [sessionKey, at] = ["main", { runId: "run", namespace: "n" }];
      api.setRunContext({ ...at, value: 7 });
      const value = api.getRunContext(at);
      api.clearRunContext(at);
      api.emitAgentEvent({ runId: "run", stream: "old.note", data: {} });
      await api.enqueueNextTurnInjection({ sessionKey, text: "Hello" });
      await api.sendSessionAttachment({ sessionKey, files: [] });
      await api.scheduleSessionTurn({ sessionKey, message: "Hi", delayMs: 1e6, tag: "t" });
      await api.unscheduleSessionTurnsByTag({ sessionKey, tag: "t" });
      return value;
    };
  },
};
`;

test("a plugin that makes all 14 flat calls runs, once migrated, with the aliases off", async () => {
  for (const name of Object.keys(FLAT_API_RECORD.namespaces)) expect(ALL_CALLS).toContain(name);
  const dir = tempDir({
    "old/holdfast.plugin.json": '{ "id": "old", "configSchema": { "type": "object" } }',
    "old/index.js": ALL_CALLS,
  });
  const options = { dataDir: join(dir, "data"), pluginPaths: [join(dir, "old")], log() {} };
  const host = await createHost({ ...options, bundledPaths: [] });
  onTestFinished(() => host[Symbol.asyncDispose]() as Promise<void>);
  await expect(host.plugins.reload(["old"])).rejects.toThrow(/was removed after/);

  const { code, stderr } = await holdfast(dir, "migrate", "old", "--write");
  expect([code, stderr]).toEqual([0, "Rewrote 14 flat calls in 1 file.\n"]);
  expect(readFileSync(join(dir, "old/index.js"), "utf8")).not.toContain("flatApi");
  expect((await host.plugins.reload(["old"])).diagnostics).toEqual([]);
  expect(await globalThis.callTheRest()).toBe(7);
});

test("the diff is what --write does, and every other byte and the mode stay", async () => {
  const files = (added: string) => ({
    "p/index.js": Buffer.from(
      `\uFEFFexport default (api) => {\r\n\tapi.${added}getRunContext();\r\n}`,
    ),
    "p/old.js": Buffer.from(
      `// caf\xe9\nexports.a = (api) => api.${added}getRunContext();\n`,
      "latin1",
    ),
    "p/broken.js": Buffer.from("export default (api) => api.getRunContext(;"),
  });
  const read = (dir: string) =>
    Object.fromEntries(Object.keys(files("")).map((name) => [name, readFileSync(join(dir, name))]));
  const dir = tempDir(files(""));
  chmodSync(join(dir, "p/index.js"), 0o751);

  const shown = await holdfast(dir, "migrate", "p/index.js");
  expect(read(dir)).toEqual(files(""));
  const patched = tempDir(files(""));
  execFileSync("git", ["apply", "--whitespace=nowarn"], { cwd: patched, input: shown.stdout });
  expect(read(patched)["p/index.js"]).toEqual(files("runContext.")["p/index.js"]);

  const written = await holdfast(dir, "migrate", "p", "--write", "--json");
  expect(written.code).toBe(1);
  expect(JSON.parse(written.stdout)).toMatchObject({
    ok: false,
    unparsed: [{ file: "p/broken.js" }],
  });
  expect(read(dir)).toEqual(files("runContext."));
  expect(statSync(join(dir, "p/index.js")).mode & 0o777).toBe(0o751);
});

test("what is left is named with its place, and a missing path is an error", async () => {
  const dir = tempDir({ "index.js": "export default (api) => {\n  delete api.getRunContext;\n};" });
  expect(await holdfast(dir, "migrate", ".")).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/^index\.js:2:14: .*api\.runContext\.getRunContext/),
  });
  expect((await holdfast(dir, "migrate", "nope")).stderr).toContain("There is nothing at nope.");
});
