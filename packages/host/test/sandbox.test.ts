import { readdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { resolveSandboxConfig } from "@holdfast/sandbox";
import { expect, test } from "vitest";
import { tempDir, writeFiles } from "../../../test-support/files.js";
import { pluginFiles } from "../../../test-support/holdfast.js";
import { needProgram } from "../../../test-support/programs.js";
import { testHost } from "./test-host.js";

test("an agent's own sandbox block takes effect, and its other fields are ignored", async () => {
  const sandbox = { mode: "all" };
  const agents = { entries: { ops: { name: "Ops", sandbox } }, list: [{ id: "dev", sandbox }] };
  const host = await testHost(tempDir(), { config: { agents } });
  const answers = ["main", "ops", "dev"].map((agentId) => host.sandbox.isSandboxed({ agentId }));
  expect(answers).toEqual([false, true, true]);
  expect(host.configWarnings).toMatchObject([{ field: "agents.entries.ops.name" }]);
});

test.for([
  ["agents.defaults.sandbox.mode must be one of", { defaults: { sandbox: { mode: "on" } } }],
  ["agents.entries.a.sandbox.backnd is not", { entries: { a: { sandbox: { backnd: "ssh" } } } }],
  ["agents.list.0", { list: [{ sandbox: { mode: "all" } }] }],
])("a sandbox block that would not apply is refused: %s", async ([message, agents]) => {
  await expect(testHost(tempDir(), { config: { agents } })).rejects.toThrow(message);
});

test("OpenClaw's setup lines and secret references load, and only ssh refuses the latter", async () => {
  const ssh = { identityData: { source: "env", id: "KEY" } };
  const config = {
    agents: { defaults: { sandbox: { ssh, docker: { setupCommand: ["a", "b"] } } } },
  };
  const host = await testHost(tempDir(), { config });
  const { docker } = resolveSandboxConfig(host.registry.config, "main", { workspaceRoot: "/" });
  expect(docker.setupCommand).toBe("a\nb");
  await expect(host.sandbox.open({ backend: "ssh" })).rejects.toThrow("use identityFile");
});

test("a client lists and recreates the runtime that a command made", async (context) => {
  needProgram(context, "bwrap", "bubblewrap");
  const host = await testHost(tempDir(), { variables: process.env });
  const { url } = await host.serve({ port: 0 });
  const call = async (method, params = {}) => {
    const headers = { authorization: `Bearer ${host.token}`, "content-type": "application/json" };
    const body = JSON.stringify(params);
    return (await fetch(new URL(`/rpc/${method}`, url), { method: "POST", headers, body })).text();
  };
  const box = await host.sandbox.open();
  expect(await box.exec({ command: "exit 4" })).toEqual({ outcome: "exited", exitCode: 4 });

  await box.close();
  expect(await call("sandbox.list")).toContain(box.runtimeId);
  expect(await call("sandbox.prune")).not.toContain(box.runtimeId);
  expect(await call("sandbox.recreate", { session: "main" })).toContain(box.runtimeId);
  expect(await call("sandbox.list")).not.toContain(box.runtimeId);
});

const sandboxed = (workspaceAccess, mode = "all") => ({
  defaults: { sandbox: { workspaceAccess } },
  entries: { ops: { sandbox: { mode } } },
});

test("a plugin that a sandbox could rewrite stays off, and the operator is told", async () => {
  const dir = tempDir({ "plugins/.keep": "" });
  const workspace = join(dir, "data/workspace");
  writeFiles(workspace, pluginFiles("notes", ""));
  writeFiles(join(workspace, "other"), pluginFiles("linked", ""));
  symlinkSync(join(workspace, "other/plugins/linked"), join(dir, "plugins/linked"));
  const host = await testHost(dir);
  const runningWith = async (agents) => {
    await host.plugins.applyConfig({ agents, plugins: { entries: { notes: { enabled: true } } } });
    return ["notes", "linked"].filter((id) => host.registry.generation(id));
  };

  expect(await runningWith(sandboxed("rw", "off"))).toEqual(["notes", "linked"]);
  expect(await runningWith(sandboxed("ro"))).toEqual(["notes", "linked"]);
  expect(await runningWith(sandboxed("rw"))).toEqual([]);
  await expect(host.plugins.setEnabled("notes", true)).rejects.toThrow("can write to");
  await expect(host.plugins.reload(["notes"])).rejects.toThrow("can write to");
  expect((await host.plugins.list()).diagnostics).toMatchObject([
    { code: "PLUGIN_VETOED", message: expect.stringContaining('"linked"') },
    { code: "PLUGIN_VETOED", message: expect.stringContaining('"notes"') },
  ]);
});

test.for([
  ["cache", 1],
  ["data/workspace/cache", 0],
])("built code is kept only out of a sandbox's reach: %s", async ([place, kept]) => {
  const dir = tempDir({
    ...pluginFiles("demo", "", { enabledByDefault: true }),
    [`${place}/.keep`]: "",
  });
  const cacheDir = join(dir, place);
  const bundledPaths = [join(dir, "plugins")];
  const host = await testHost(dir, { pluginPaths: [], bundledPaths, cacheDir });

  await host.plugins.loadAll();

  expect(host.registry.generation("demo")).toBeDefined();
  expect(readdirSync(cacheDir).filter((name) => name.endsWith(".json"))).toHaveLength(kept);
});

test("a config file, plugin path or data directory within a sandbox's reach is refused", async () => {
  const config = { agents: sandboxed("rw"), plugins: { load: { paths: ["data/workspace/link"] } } };
  const dir = tempDir({
    "outside.json5": JSON.stringify(config),
    "data/workspace/inside.json5": JSON.stringify({ agents: sandboxed("none") }),
    "linked/.keep": "",
  });
  symlinkSync(join(dir, "linked"), join(dir, "data/workspace/link"));
  symlinkSync(dir, join(dir, "linked/workspace"));

  const refusal = (options) => testHost(dir, options).catch(({ message }) => message);
  expect(await refusal({ configFile: join(dir, "outside.json5") })).toMatch("The plugin path");
  expect(await refusal({ configFile: join(dir, "data/workspace/inside.json5") })).toMatch(
    "The config",
  );
  const dataDir = join(dir, "linked");
  expect(await refusal({ dataDir, config: { agents: sandboxed("ro") } })).toMatch(
    "The data directory",
  );
  await testHost(dir, { dataDir, config: { agents: sandboxed("rw", "off") } });
});
