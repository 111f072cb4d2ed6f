import type { SandboxBackendCommandResult, SandboxBackendExecSpec } from "../types/backend.js";

/** The transport: a local process that runs one command in the runtime. */
export interface RemoteShellCommandSpec {
  argv: string[];
  /** The transport's whole environment. None of it is meant for the remote command. */
  env: NodeJS.ProcessEnv;
  cwd?: string | undefined;
}

export interface RemoteShellSessionOptions {
  /** `remoteCommand` is a line for a POSIX shell. Called anew for every launch. */
  buildCommand(params: { remoteCommand: string; tty?: boolean }): RemoteShellCommandSpec;
  /** A reserved backend passes `assertRuntimeCurrent`. */
  assertCurrent?: (() => void) | undefined;
  /** Frees local resources. */
  dispose?: (() => Promise<void>) | undefined;
  formatFailure?: ((stderr: string, exitCode: number) => string) | undefined;
  /** Whether a command may start once its script is in place, while that launch is still ending. */
  mayOverlap?: (() => boolean) | undefined;
}

export interface RemoteShellCommandParams {
  remoteCommand: string;
  stdin?: Buffer | string | undefined;
  allowFailure?: boolean | undefined;
  signal?: AbortSignal | undefined;
  tty?: boolean | undefined;
  /** The command only undoes earlier work, so it skips `assertCurrent`. */
  isCleanup?: boolean | undefined;
}

export interface RemoteShellUploadParams {
  localDir: string;
  remoteDir: string;
  /** `remoteDir` must lie in it, with no symlink between the two. By default, `remoteDir`. */
  remoteRootDir?: string | undefined;
  /** Whether the missing parents of `remoteRootDir` are made, as they are by default. */
  makeParents?: boolean | undefined;
  signal?: AbortSignal | undefined;
}

export interface RemoteShellExecParams {
  remoteCommand: string;
  env: Record<string, string>;
  tty?: boolean | undefined;
  /** A shell line that runs before the staging, in the same launch, and may stop it with `exit`. */
  precondition?: string | undefined;
  /** Of the runtime, whose removal can then find the script if it never runs. */
  reservation?: string | undefined;
}

export interface RemoteShellPreparedExec extends RemoteShellCommandSpec {
  /** Removes the staged script, if the command never started. */
  cleanup(): Promise<void>;
  assertCurrent?: (() => void) | undefined;
  transportFailure?: SandboxBackendExecSpec["transportFailure"];
}

export interface RemoteShellSandboxSession {
  runCommand(params: RemoteShellCommandParams): Promise<SandboxBackendCommandResult>;
  uploadDirectory(params: RemoteShellUploadParams): Promise<void>;
  prepareExec(params: RemoteShellExecParams): Promise<RemoteShellPreparedExec>;
  dispose(): Promise<void>;
}

export interface RemoteShellSandboxBackendOptions {
  /** Called for every operation, which also disposes the session. */
  createSession(): Promise<RemoteShellSandboxSession>;
  runtimeId?: string | undefined;
  backendId?: string | undefined;
  configLabel?: string | undefined;
  configLabelKind?: string | undefined;
  /** A directory that someone else placed. It is used as it is: no seeding, no refresh. */
  preprovisionedWorkdir?: { runtimeId: string; remoteWorkspaceDir: string } | undefined;
  /** Gives the error to throw if a failed launch was the transport's own failure. */
  explainFailure?: ((result: SandboxBackendCommandResult) => Error | undefined) | undefined;
}
