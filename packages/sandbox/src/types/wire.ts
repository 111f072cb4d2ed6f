import type { SandboxRuntimeState } from "./backend.js";
import type { SandboxMode, SandboxScope, SandboxWorkspaceAccess } from "./config.js";

export interface SandboxRuntimeRef {
  backendId: string;
  runtimeId: string;
  /** `shared`, `agent:<id>`, or a session's key. */
  scopeKey: string;
}

export interface SandboxRuntimeRow extends SandboxRuntimeRef {
  runtimeLabel: string;
  /** The agent that first asked for it. */
  agentId: string;
  state: SandboxRuntimeState;
  /** Empty if the backend gives none. */
  configLabel: string;
  configLabelKind?: string | undefined;
  workspaceDir: string;
  createdAtMs: number;
  lastUsedAtMs: number;
  /** Why its last removal failed. */
  removalError?: string | undefined;
  /** What the backend says now. These three are absent if it could not be asked. */
  running?: boolean | undefined;
  actualConfigLabel?: string | undefined;
  configLabelMatch?: boolean | undefined;
  /** Why the backend could not be asked. */
  problem?: string | undefined;
}

/** The answer of `sandbox.list`. The settings are those of `agents.defaults`. */
export interface SandboxList {
  mode: SandboxMode;
  defaultBackend: string;
  scope: SandboxScope;
  workspaceAccess: SandboxWorkspaceAccess;
  /** `pluginId` is absent for a built-in one. */
  backends: { id: string; pluginId?: string | undefined }[];
  /** Most recently used first. */
  runtimes: SandboxRuntimeRow[];
}

/** Exactly one of the first four. */
export interface SandboxRecreateParams {
  all?: boolean | undefined;
  /** The runtimes that this session uses, which it may share with others. */
  session?: string | undefined;
  /** The agent's own runtimes and those of its sessions. */
  agent?: string | undefined;
  runtimeId?: string | undefined;
  /** Only the runtimes of this backend. */
  backend?: string | undefined;
  /** Forgets a runtime that its backend cannot remove, which may leave it running. */
  force?: boolean | undefined;
}

/** The answer of `sandbox.recreate` and `sandbox.prune`. A runtime that failed keeps its row. */
export interface SandboxRemovalReport {
  /** `leftBehind` says why the backend did not remove a runtime that `force` forgot. */
  removed: (SandboxRuntimeRef & { leftBehind?: string })[];
  failed: (SandboxRuntimeRef & { message: string })[];
}

/** The payload of `sandbox.changed`. */
export interface SandboxChangedEvent extends SandboxRuntimeRef {
  state: SandboxRuntimeState | "removed";
}
