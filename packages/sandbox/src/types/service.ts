import type { Readable, Writable } from "node:stream";
import type { Caller, HostConfig } from "@holdfast/registry-core";
import type {
  SandboxBackendFactory,
  SandboxBackendManager,
  SandboxBackendWorkdirResolver,
} from "./backend.js";
import type { SandboxFsBridge, SandboxReadParams } from "./bridge.js";
import type { SandboxConfig } from "./config.js";
import type { SandboxList, SandboxRecreateParams, SandboxRemovalReport } from "./wire.js";

export type * from "./wire.js";

/** By default, the main session of the agent `main`. */
export interface SandboxSessionRef {
  sessionKey?: string | undefined;
  agentId?: string | undefined;
}

export interface SandboxOpenOptions extends SandboxSessionRef {
  /** Takes the place of the configured backend. */
  backend?: string | undefined;
  /** The agent's workspace, if it is not the host's. */
  workspaceDir?: string | undefined;
  /** Ends the wait for the sandbox. Each command has a signal of its own. */
  signal?: AbortSignal | undefined;
  caller?: Caller | undefined;
}

export interface SandboxTerminal {
  write(data: string | Buffer): void;
  resize(cols: number, rows: number): void;
}

export interface SandboxTerminalRequest {
  cols: number;
  rows: number;
  /** Called when the terminal exists. Using it after the command's end does nothing. */
  onOpen?: ((terminal: SandboxTerminal) => void) | undefined;
}

export interface SandboxExecRequest {
  /** A line for `/bin/sh`. */
  command: string;
  /** In the sandbox. A relative one starts at the sandbox's `workdir`. */
  workdir?: string | undefined;
  env?: Record<string, string> | undefined;
  /** Without it, a command that has no terminal reads the end of its input at once. */
  stdin?: Readable | Buffer | string | undefined;
  /** Never ended. Without it the output is dropped; if it fails or closes, the command aborts. */
  stdout?: Writable | undefined;
  stderr?: Writable | undefined;
  /** Runs the command in a terminal, all of whose output goes to `stdout`. Needs `node-pty`. */
  terminal?: SandboxTerminalRequest | undefined;
  /** Counts from the call, time in the queue included. */
  timeoutMs?: number | undefined;
  signal?: AbortSignal | undefined;
}

export interface SandboxStopReport {
  /** The command and its descendants were seen gone, or never started. */
  stopConfirmed: boolean;
  /** Why that could not be confirmed. */
  stopFailure?: string | undefined;
}

export type SandboxExecResult =
  | { outcome: "exited"; exitCode: number }
  | ({ outcome: "timed-out" | "aborted"; exitCode: null } & SandboxStopReport)
  | ({ outcome: "transport-failed"; exitCode: null; cause: string } & SandboxStopReport);

/** A runtime in use. Until it is closed, it holds its backend's plugin and is not pruned. */
export interface Sandbox extends AsyncDisposable {
  readonly backendId: string;
  readonly runtimeId: string;
  readonly scopeKey: string;
  readonly workdir: string;
  readonly config: SandboxConfig;
  readonly fs: SandboxFsBridge;
  /** Rejects only if the command was refused before anything was spawned. */
  exec(request: SandboxExecRequest): Promise<SandboxExecResult>;
  /** Aborts the commands that still run, and waits for them. Harmless to repeat. */
  close(): Promise<void>;
}

/** These take no hold, so what they give may stop working at its plugin's next reload. */
export interface SandboxBackendLookups {
  readonly getSandboxBackendFactory: (id: string) => SandboxBackendFactory | null;
  readonly requireSandboxBackendFactory: (id: string) => SandboxBackendFactory;
  readonly getSandboxBackendManager: (id: string) => SandboxBackendManager | null;
  readonly getSandboxBackendWorkdirResolver: (id: string) => SandboxBackendWorkdirResolver | null;
}

export interface SandboxPolicy {
  /** Whether the config's `mode` puts this session's tools in a sandbox. */
  readonly isSandboxed: (session?: SandboxSessionRef) => boolean;
}

/** The port `sandbox-policy`, for contracts that must keep a sandboxed session off the host. */
export interface SandboxPolicyPort extends SandboxPolicy {
  readonly readFile: (session: SandboxSessionRef, params: SandboxReadParams) => Promise<Uint8Array>;
}

/** `api.runtime.sandbox`. Its lookups pass over the plugin's own other generations. */
export interface SandboxRuntime extends SandboxPolicy, SandboxBackendLookups {
  /** Works whatever the `mode` is, and never falls back to the host. */
  readonly open: (options?: SandboxOpenOptions) => Promise<Sandbox>;
}

export interface SandboxCallOptions {
  signal?: AbortSignal | undefined;
  caller?: Caller | undefined;
}

export interface SandboxService extends SandboxRuntime {
  list(options?: SandboxCallOptions): Promise<SandboxList>;
  /** Removes runtimes, so that the next request makes new ones. */
  recreate(
    which: SandboxRecreateParams,
    options?: SandboxCallOptions,
  ): Promise<SandboxRemovalReport>;
  /** Removes the runtimes that are past a limit and not in use. */
  prune(options?: SandboxCallOptions): Promise<SandboxRemovalReport>;
  /** For a replica that serves: it then prunes periodically, and removes runtimes for the others. */
  start(): void;
}

/** What the host gives a built-in backend. */
export interface BuiltInContext {
  /** What transports may inherit. */
  readonly env: NodeJS.ProcessEnv;
  /** Twelve hex digits, the same for every host on one store and different between stores. */
  readonly deploymentId: string;
  /** Directories of the host that no sandbox may see. */
  readonly privateDirs?: readonly string[] | undefined;
  readonly configOf: (hostConfig: HostConfig, agentId: string | undefined) => SandboxConfig;
  /** Runs when the host closes, after the last command has ended. */
  readonly onClose: (cleanup: () => Promise<void>) => void;
}
