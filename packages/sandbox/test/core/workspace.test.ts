import { execFileSync } from "node:child_process";
import { chmodSync, mkdirSync, readdirSync, readFileSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { writeFiles } from "../../../../test-support/files.js";
import { needProgram } from "../../../../test-support/programs.js";
import { sandboxPolicyPort } from "../../src/index.js";
import { run, sandboxHost, shellBackend } from "./support.js";

test("the private copy is whole, is the sandbox's alone, and goes with its runtime", async () => {
  const { service, register, workspaceDir, dir } = await sandboxHost();
  await register(shellBackend());
  writeFiles(workspaceDir, { "a b/é.sh": "echo ran" });
  chmodSync(join(workspaceDir, "a b/é.sh"), 0o755);
  symlinkSync("notes.txt", join(workspaceDir, "link"));
  symlinkSync(workspaceDir, join(workspaceDir, "real"));
  execFileSync("mkfifo", [join(workspaceDir, "pipe")]);

  await using box = await service.open();
  const script = "'./a b/é.sh'; cat link; echo changed > link; chmod 500 'a b'";
  expect(await run(box, script)).toMatchObject({ exitCode: 0, stdout: "ran\nmine" });
  expect(await service.recreate({ all: true })).toMatchObject({ failed: [] });
  expect(readdirSync(join(dir, "state/sandboxes"))).toEqual([]);
  expect(readFileSync(join(workspaceDir, "notes.txt"), "utf8")).toBe("mine");
});

test.for(["ro", "rw"])("removal leaves the real workspace alone under %s", async (access) => {
  const host = await sandboxHost({ settings: { workspaceAccess: access } });
  await host.register(shellBackend());
  await host.touch();
  expect((await host.service.recreate({ all: true })).removed).toHaveLength(1);
  expect(readdirSync(host.workspaceDir)).toEqual(["notes.txt"]);
});

test("copies that are kept inside the workspace are not copied", async () => {
  const { registry, service, register, workspaceDir, touch } = await sandboxHost();
  const sandbox = { backend: "test", workspaceRoot: join(workspaceDir, "copies") };
  await registry.updateConfig({ agents: { defaults: { sandbox } } });
  await register(shellBackend());
  await touch({ agentId: "other" });
  await using box = await service.open();
  expect(readdirSync(box.workdir)).toEqual(["notes.txt"]);
});

test("a copy that fails or was cut off is never taken for a workspace", async () => {
  const { service, register, workspaceDir, dir, rows } = await sandboxHost();
  await register(shellBackend());
  rmSync(workspaceDir, { recursive: true });
  await expect(service.open()).rejects.toMatchObject({ code: "SANDBOX_COPY_FAILED" });
  expect(readdirSync(join(dir, "state/sandboxes"))).toEqual([]);

  writeFiles(`${(await rows())[0].workspaceDir}.partial`, { half: "" });
  mkdirSync(join(workspaceDir, "whole"), { recursive: true });
  await using box = await service.open();
  expect(readdirSync(box.workdir)).toEqual(["whole"]);
});

test("a runtime with the real workspace is not replayed once access is none", async () => {
  const { registry, register, touch } = await sandboxHost({ settings: { workspaceAccess: "rw" } });
  await register(shellBackend());
  await touch();
  await registry.updateConfig({ agents: { defaults: { sandbox: { backend: "test" } } } });
  await expect(touch()).rejects.toMatchObject({ code: "SANDBOX_CONFIG_CHANGED" });
});

test("the policy port reads a session's file from its sandbox", async (context) => {
  needProgram(context, "bwrap", "bubblewrap");
  const { registry, service } = await sandboxHost({ settings: { backend: "local", mode: "all" } });
  await using box = await service.open();
  await run(box, "printf inside > notes.txt");
  const policy = registry.port(sandboxPolicyPort);
  expect(policy.isSandboxed({})).toBe(true);
  expect(String(await policy.readFile({}, { filePath: "notes.txt" }))).toBe("inside");
});
