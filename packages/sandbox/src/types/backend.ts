import type { HostConfig } from "@holdfast/registry-core";
import type { SandboxFsBridge, SandboxFsBridgeContext } from "./bridge.js";
import type { SandboxConfig } from "./config.js";

export interface CreateSandboxBackendParams {
  sessionKey: string;
  /** Sessions with one scope key share a runtime. */
  scopeKey: string;
  /** The host's directory that the sandbox works in, or is seeded from. */
  workspaceDir: string;
  agentWorkspaceDir: string;
  cfg: SandboxConfig;
  skillsWorkspaceDir?: string | undefined;
  registeredRuntimeIds?: readonly string[] | undefined;
  readOnlyResourceMounts?: readonly { hostPath: string; containerPath: string }[] | undefined;
}

export interface CreateReservedSandboxBackendParamsV1 extends CreateSandboxBackendParams {
  /** Provision this id and no other. */
  runtimeId: string;
  /** Tells this runtime from earlier ones with its id. The entry for its removal has it too. */
  reservation?: string | undefined;
  /** Throws once the reservation is gone. Call it between any await and the next side effect. */
  assertRuntimeCurrent: () => void;
}

export type SandboxBackendFactory = (
  params: CreateSandboxBackendParams,
) => Promise<SandboxBackendHandle>;

export type ReservedSandboxBackendFactoryV1 = (
  params: CreateReservedSandboxBackendParamsV1,
) => Promise<SandboxBackendHandle>;

export type SandboxBackendWorkdirResolver = (params: CreateSandboxBackendParams) => string;

export type SandboxRuntimeState = "pending" | "ready" | "removing" | "removing-pending";

export interface SandboxRegistryEntry {
  /** The runtime's id. */
  containerName: string;
  /** The scope key. */
  sessionKey: string;
  /** The config label. */
  image: string;
  createdAtMs: number;
  lastUsedAtMs: number;
  backendId?: string | undefined;
  runtimeLabel?: string | undefined;
  configLabelKind?: string | undefined;
  workspaceDir?: string | undefined;
  runtimeState?: SandboxRuntimeState | undefined;
  reservation?: string | undefined;
}

export interface SandboxManagerParams {
  entry: SandboxRegistryEntry;
  config: HostConfig;
  agentId?: string | undefined;
}

export interface SandboxBackendRuntimeInfo {
  running: boolean;
  actualConfigLabel?: string | undefined;
  configLabelMatch: boolean;
}

export interface SandboxBackendManager {
  describeRuntime(params: SandboxManagerParams): Promise<SandboxBackendRuntimeInfo>;
  removeRuntime(params: SandboxManagerParams): Promise<void>;
}

interface RegistrationExtras {
  /** Without one, a runtime cannot be removed. */
  manager?: SandboxBackendManager | undefined;
  /** Starts nothing. */
  resolveWorkdir?: SandboxBackendWorkdirResolver | undefined;
  capabilities?: { readOnlyResourceMounts?: boolean } | undefined;
  /** Its runtimes can be used and removed only from the machine that made them. */
  onOneMachine?: boolean | undefined;
}

export interface PlainSandboxBackend extends RegistrationExtras {
  factory: SandboxBackendFactory;
  reserveRuntimeId?: undefined;
}

export interface ReservedSandboxBackend extends RegistrationExtras {
  factory: ReservedSandboxBackendFactoryV1;
  /** Only proposes an id, and must not contact the provider. */
  reserveRuntimeId: (params: CreateSandboxBackendParams) => string;
}

export type SandboxBackendRegistration =
  | SandboxBackendFactory
  | PlainSandboxBackend
  | ReservedSandboxBackend;

export interface SandboxExecParams {
  /** A line for `/bin/sh`. */
  command: string;
  workdir?: string | undefined;
  env: Record<string, string>;
  usePty: boolean;
}

/** The transport: the local process that reaches the runtime. */
export interface SandboxBackendExecSpec {
  argv: string[];
  /** The transport's whole environment. */
  env: NodeJS.ProcessEnv;
  cwd?: string | undefined;
  stdinMode: "pipe-open" | "pipe-closed";
  /** Run after any queueing, and again as the process is created. */
  assertCurrent?: (() => void) | undefined;
  finalizeToken?: unknown;
  /** Asked after a non-zero exit. Gives the cause if it was the transport that failed. */
  transportFailure?:
    | ((exit: { exitCode: number; stderrTail: string }) => Promise<string | undefined>)
    | undefined;
}

export interface SandboxBackendCommandParams {
  script: string;
  /** `$1` and so on. */
  args?: readonly string[] | undefined;
  stdin?: Buffer | string | undefined;
  allowFailure?: boolean | undefined;
  signal?: AbortSignal | undefined;
}

export interface SandboxBackendCommandResult {
  stdout: Buffer;
  stderr: Buffer;
  code: number;
}

export interface SandboxExecOutcome {
  status: "completed" | "failed";
  exitCode: number | null;
  timedOut: boolean;
  token?: unknown;
}

export interface SandboxProcessCleanup {
  /** The command's environment, with whatever marks its processes. */
  env: Record<string, string>;
  /** Ends the command and its descendants in the runtime. Rejects unless it saw them gone. */
  terminate(): Promise<void>;
  /** Sends them SIGINT, and gives whether any got it. */
  interrupt(timeoutMs: number): Promise<boolean>;
}

export interface SandboxBackendHandle {
  id: string;
  runtimeId: string;
  runtimeLabel: string;
  workdir: string;
  env?: Record<string, string> | undefined;
  configLabel?: string | undefined;
  configLabelKind?: string | undefined;
  /** Who checks a command's directory. With `backend`, `validateWorkdir` is needed. */
  workdirValidation?: "host" | "backend" | undefined;
  workdirRoots?: readonly string[] | undefined;
  capabilities?: { browser?: boolean; readOnlyResourceMounts?: boolean } | undefined;
  buildExecSpec(params: SandboxExecParams): Promise<SandboxBackendExecSpec>;
  runShellCommand(params: SandboxBackendCommandParams): Promise<SandboxBackendCommandResult>;
  /** Called once for each spec, also if nothing was spawned. */
  finalizeExec?(outcome: SandboxExecOutcome): Promise<void>;
  createFsBridge?(params: { sandbox: SandboxFsBridgeContext }): SandboxFsBridge;
  /** The real path of an allowed directory, or `null`. */
  validateWorkdir?(workdir: string): Promise<string | null>;
  discardPreparedWorkdir?(workdir: string): void;
  prepareProcessCleanup?(env: Record<string, string>): SandboxProcessCleanup;
}
