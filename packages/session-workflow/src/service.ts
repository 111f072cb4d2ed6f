import type {
  ChatReceipt,
  ChatRequest,
  ChatTarget,
  HistoryPage,
  HistoryRequest,
  RunResult,
} from "./chat-types.js";
import type {
  SessionPage,
  SessionPatch,
  SessionQuery,
  SessionReset,
  SessionRow,
  SessionTarget,
  StatePatch,
} from "./session-types.js";

export interface WaitOptions {
  /** By default there is no limit. */
  timeoutMs?: number | undefined;
  signal?: AbortSignal | undefined;
}

/** The host's side of the contract, which `registry.get` gives. */
export interface SessionWorkflow {
  /** Recovers runs and starts the schedule. Call it after the plugins load: nothing runs before. */
  readonly start: () => Promise<void>;
  /** Leaves queued runs to other hosts from now on, and resolves when this one's have ended. */
  readonly windDown: () => Promise<void>;

  readonly listSessions: (query?: SessionQuery) => Promise<SessionPage>;
  /** Creates the session if it is missing. */
  readonly patchSession: (patch: SessionPatch) => Promise<SessionRow>;
  /** Replaces one extension's state. */
  readonly patchState: (patch: StatePatch) => Promise<SessionRow>;
  readonly resetSession: (request: SessionReset) => Promise<SessionRow>;
  /** Whether there was such a session. */
  readonly deleteSession: (target: SessionTarget) => Promise<boolean>;

  /** Resolves once the run is durably queued. It creates a missing session. */
  readonly send: (request: ChatRequest) => Promise<ChatReceipt>;
  /** Aborts one run, or all of the session's, and gives their ids. */
  readonly abort: (target: ChatTarget & { runId?: string | undefined }) => Promise<string[]>;
  readonly wait: (runId: string, options?: WaitOptions) => Promise<RunResult>;
  readonly history: (request: HistoryRequest) => Promise<HistoryPage>;
}
