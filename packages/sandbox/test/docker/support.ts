import { join } from "node:path";
import { onTestFinished, type TestContext } from "vitest";
import { tempDir } from "../../../../test-support/files.js";
import { containerBackend } from "../../src/backends/docker/index.js";
import { resolveSandboxConfig } from "../../src/config.js";
import { runProcess } from "../../src/shell/run-process.js";
import type { SandboxBackendHandle } from "../../src/types/backend.js";
import { type Engine, standInEngine } from "./stand-in.js";

export const configWith = (sandbox: object) => ({ agents: { defaults: { sandbox } } });

/** The backend on a stand-in engine, without a host around it. */
export function backendOn(context: TestContext, name: Engine = "docker", facts = {}) {
  const dir = tempDir({ 'work, "space": 1/own': "own", "agent/notes": "notes" });
  const engine = standInEngine(context, name, facts);
  const workspaceDir = join(dir, 'work, "space": 1');
  const configOf = (config, agentId?) =>
    resolveSandboxConfig(config, agentId, { workspaceRoot: dir });
  const backend = containerBackend(name, {
    env: engine.env,
    deploymentId: "0123456789ab",
    configOf,
    onClose: (cleanup) => onTestFinished(cleanup),
  });

  const open = (docker = {}, settings = {}, more = {}) =>
    backend.factory({
      sessionKey: "agent:main:main",
      scopeKey: "agent:main",
      workspaceDir,
      agentWorkspaceDir: join(dir, "agent"),
      cfg: configOf(configWith({ ...settings, docker })),
      runtimeId: "box",
      assertRuntimeCurrent: () => {},
      ...more,
    });
  const entry = {
    containerName: "box",
    sessionKey: "agent:main",
    image: "debian:stable-slim",
    createdAtMs: 0,
    lastUsedAtMs: 0,
  };
  return { dir, workspaceDir, engine, backend, open, entry, configOf };
}

export async function exec(handle: SandboxBackendHandle, command: string, env = {}, stdin?) {
  const spec = await handle.buildExecSpec({ command, env, usePty: false });
  const { stdout, stderr, code } = await runProcess({ ...spec, stdin, allowFailure: true });
  const token = spec.finalizeToken;
  await handle.finalizeExec!({ status: "completed", exitCode: code, timedOut: false, token });
  return { stdout: stdout.toString(), stderr: stderr.toString(), code, spec };
}
