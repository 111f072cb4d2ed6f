import { rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { basename, dirname, join } from "node:path";
import { HoldfastError } from "@holdfast/registry-core";
import {
  createRemoteShellSandboxSession,
  parseSshTarget,
  type RemoteShellCommandParams,
  type RemoteShellExecParams,
  type RemoteShellPreparedExec,
  type RemoteShellSandboxSession,
  type RemoteShellUploadParams,
  writeSshConfig,
} from "@holdfast/sandbox/backend-kit";
import type { SandboxBackendCommandResult, SandboxSshConfig } from "@holdfast/sandbox/plugin";
import { sanitizeEnvVars } from "./env.js";
import { tempWorkspace } from "./temp-workspace.js";

/** Plain data: plugins build their own `ssh` arguments from it. */
export interface SshSandboxSession {
  command: string;
  configPath: string;
  host: string;
}

type OverSsh<Params> = Params & { session: SshSandboxSession };

const FOLDER_PREFIX = "holdfast-ssh-session-";
const FIRST_HOST = /^[ \t]*host[ \t=]+(\S+)/im;

/** For a provider whose own tool prints an `ssh_config`. */
export async function createSshSandboxSessionFromConfigText(given: {
  configText: string;
  host?: string | undefined;
  command?: string | undefined;
}): Promise<SshSandboxSession> {
  const configText = given.configText.replace(/^\uFEFF/, "");
  const host = given.host?.trim() || FIRST_HOST.exec(configText)?.[1];
  if (!host || host.startsWith("-")) {
    throw new HoldfastError("INVALID_REQUEST", "The SSH config names no host.", {
      field: "configText",
      remedy: "Give it a Host line, or pass host.",
    });
  }
  return sessionWith(given.command, host, async (dir) => {
    await writeFile(join(dir, "config"), configText, { mode: 0o600 });
    return join(dir, "config");
  });
}

export async function createSshSandboxSessionFromSettings(
  settings: SandboxSshConfig,
): Promise<SshSandboxSession> {
  const { host } = parseSshTarget(settings.target);
  const checked = { ...settings, strictHostKeyChecking: settings.strictHostKeyChecking !== false };
  return sessionWith(settings.command, host, async (dir) => writeSshConfig(dir, checked));
}

async function sessionWith(
  command: string | undefined,
  host: string,
  writeConfig: (dir: string) => Promise<string>,
): Promise<SshSandboxSession> {
  const folder = await tempWorkspace({ rootDir: tmpdir(), prefix: FOLDER_PREFIX });
  try {
    return { command: command?.trim() || "ssh", host, configPath: await writeConfig(folder.dir) };
  } catch (error) {
    await folder.cleanup();
    throw error;
  }
}

export async function disposeSshSandboxSession({ configPath }: SshSandboxSession): Promise<void> {
  const dir = dirname(configPath);
  // A session that a plugin made by hand may point into ~/.ssh.
  if (basename(dir).startsWith(FOLDER_PREFIX)) await rm(dir, { recursive: true, force: true });
}

export function buildSshSandboxArgv({
  session: { command, configPath, host },
  remoteCommand,
  tty,
}: OverSsh<{ remoteCommand: string; tty?: boolean | undefined }>): string[] {
  const terminal = tty ? ["-tt", "-o", "RequestTTY=force"] : ["-T", "-o", "RequestTTY=no"];
  return [command, "-F", configPath, ...terminal, host, remoteCommand];
}

export function runSshSandboxCommand(
  params: OverSsh<RemoteShellCommandParams>,
): Promise<SandboxBackendCommandResult> {
  return shellOver(params.session).runCommand(params);
}

export function prepareSshSandboxExec(
  params: OverSsh<RemoteShellExecParams>,
): Promise<RemoteShellPreparedExec> {
  return shellOver(params.session).prepareExec(params);
}

export function uploadDirectoryToSshTarget(
  params: OverSsh<RemoteShellUploadParams>,
): Promise<void> {
  return shellOver(params.session).uploadDirectory(params);
}

function shellOver(session: SshSandboxSession): RemoteShellSandboxSession {
  return createRemoteShellSandboxSession({
    buildCommand: (command) => ({
      argv: buildSshSandboxArgv({ ...command, session }),
      env: sanitizeEnvVars(process.env).allowed,
    }),
  });
}
