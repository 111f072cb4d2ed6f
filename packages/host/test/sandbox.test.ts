import { resolveSandboxConfig } from "@holdfast/sandbox";
import { expect, test } from "vitest";
import { tempDir } from "../../../test-support/files.js";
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
