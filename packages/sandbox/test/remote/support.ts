import { spawn } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import { tempDir } from "../../../../test-support/files.js";
import {
  createRemoteShellSandboxBackend,
  createRemoteShellSandboxSession,
} from "../../src/backend-kit.js";
import { resolveSandboxConfig } from "../../src/config.js";

export const PATH = "/usr/bin:/bin";

/** The transport of a machine that is this one. */
export function localShell({ remoteCommand }) {
  return { argv: ["/bin/sh", "-c", remoteCommand], env: { PATH } };
}

export function backendParams(settings, workspaceDir: string, more = {}) {
  const config = { agents: { defaults: { sandbox: { backend: "mine", ...settings } } } };
  return {
    sessionKey: "agent:main:main",
    scopeKey: "agent:main",
    workspaceDir,
    agentWorkspaceDir: workspaceDir,
    cfg: resolveSandboxConfig(config, "main", { workspaceRoot: workspaceDir }),
    ...more,
  };
}

/** A remote-shell backend on a local shell, with a log of its sessions and launches. */
export async function shellBackend({
  files = { "a.txt": "seeded" },
  remote = tempDir(),
  settings = {},
  params = {},
  options = {},
  session = {},
}: Record<string, object | string> = {}) {
  const workspaceDir = tempDir(files);
  const log: string[] = [];
  const createSession = async () => {
    log.push("open");
    const dispose = async () => void log.push("dispose");
    return createRemoteShellSandboxSession({ buildCommand: localShell, dispose, ...session });
  };
  const handle = await createRemoteShellSandboxBackend(
    backendParams({ ssh: { workspaceRoot: remote }, ...settings }, workspaceDir, params),
    { createSession, ...options },
  );
  const sh = async (script: string) => (await handle.runShellCommand({ script })).stdout.toString();
  return { handle, sh, log, remote, workspaceDir, root: join(handle.workdir, "..") };
}

export async function spawnSpec({ argv, env, cwd }) {
  const child = spawn(argv[0], argv.slice(1), { env, cwd, stdio: ["ignore", "pipe", "pipe"] });
  const ended = new Promise<number>((resolve) => child.on("close", resolve));
  const [stdout, stderr] = await Promise.all([buffer(child.stdout), buffer(child.stderr)]);
  return { code: await ended, stdout: stdout.toString(), stderr: stderr.toString() };
}

export async function exec(handle, command: string, more = {}) {
  const spec = await handle.buildExecSpec({ command, env: {}, usePty: false, ...more });
  const result = await spawnSpec(spec);
  const token = spec.finalizeToken;
  await handle.finalizeExec({ status: "completed", exitCode: result.code, timedOut: false, token });
  return result;
}

/** The live processes of this machine whose arguments hold `text`. */
export function processesWith(text: string): number[] {
  const argumentsOf = (pid: string) => {
    try {
      return readFileSync(`/proc/${pid}/cmdline`, "utf8");
    } catch {
      return "";
    }
  };
  return readdirSync("/proc")
    .filter((pid) => /^\d+$/.test(pid) && argumentsOf(pid).includes(text))
    .map(Number);
}
