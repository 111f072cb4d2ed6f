import type { CleanupContext, MaybePromise } from "@holdfast/registry-core";

export interface SchedulerJobHandle {
  id: string;
  pluginId: string;
  sessionKey: string;
  /** `session-turn` for a scheduled turn. */
  kind: string;
}

/** Give one of `cron`, `delayMs` and `at`. Of several, the first in that order counts. */
export interface SessionTurnSchedule {
  sessionKey: string;
  message: string;
  /** Five fields, six with seconds first, or a nickname such as `@daily`. */
  cron?: string;
  delayMs?: number;
  /** Epoch milliseconds, a date, or ISO 8601 text. */
  at?: string | number | Date;
  /** An IANA time zone, for `cron` and for an `at` without an offset. By default, the host's. */
  tz?: string;
  agentId?: string;
  /** The same session, tag and name again update that job instead of adding another. */
  name?: string;
  /** Groups jobs for `unscheduleSessionTurnsByTag`. It cannot contain `:`. */
  tag?: string;
  /** `none` keeps the reply in the transcript, and tells no client. */
  deliveryMode?: "announce" | "none";
  /** `false` keeps a one-shot job listed after its run. */
  deleteAfterRun?: boolean;
}

export interface TaggedTurns {
  sessionKey: string;
  tag: string;
  agentId?: string;
}

export interface SchedulerJobCleanupContext {
  reason: CleanupContext["reason"];
  sessionKey: string;
  jobId: string;
}

/** Work that the plugin runs by itself, and must end along with a session or the plugin. */
export interface SessionSchedulerJob {
  id: string;
  sessionKey: string;
  kind: string;
  description?: string;
  cleanup?(context: SchedulerJobCleanupContext): MaybePromise<unknown>;
}

export interface ScheduleApi {
  /**
   * Needs the `schedule` grant. With `undefined` comes a diagnostic that says why. While the store
   * is down, it rejects with the retryable `STORE_UNAVAILABLE`.
   */
  readonly scheduleSessionTurn: (
    schedule: SessionTurnSchedule,
  ) => Promise<SchedulerJobHandle | undefined>;
  /** Removes the plugin's own jobs with this session and tag. Needs the `schedule` grant. */
  readonly unscheduleSessionTurnsByTag: (
    request: TaggedTurns,
  ) => Promise<{ removed: number; failed: number }>;
  /** Runs nothing: it only arranges a call of `cleanup`. It also works after `register`. */
  readonly registerSessionSchedulerJob: (
    job: SessionSchedulerJob,
  ) => SchedulerJobHandle | undefined;
}
