import type { MaybePromise } from "../async.js";
import type { Caller, Generation, Hold } from "../lifetime/types.js";

export interface CallOptions {
  /** Names the call's hold in listings and errors. */
  label: string;
  /** Names the call in telemetry instead, if `label` has a key, an id or a caller's text in it. */
  publicLabel?: string | undefined;
  /** Of the HTTP request behind the call, so that an observer can join the client's trace. */
  headers?: Readonly<Record<string, string | string[] | undefined>> | undefined;
  /** Answers the caller with `CANCELLED` when it aborts. */
  signal?: AbortSignal | undefined;
  /** Answers the caller with `TIMEOUT` after this long, time spent parked included. */
  timeoutMs?: number | undefined;
  /** Marks a call made by running work, which a handover's drain must let through. */
  caller?: Caller | undefined;
  /** See {@link HoldOptions.background}. */
  background?: boolean | undefined;
}

/** What running work knows of its call. */
export interface Call {
  readonly hold: Hold;
  /** Aborts when the call times out or is cancelled. Reading it first costs a few microseconds. */
  readonly signal: AbortSignal;
  /** The cheap way to ask whether the caller has stopped waiting. */
  throwIfAborted(): void;
  /**
   * Gives one step a deadline, and rejects with `TIMEOUT` past it. The step is not cancelled,
   * and keeps the hold until it settles. All the steps of a call share one timer, which is
   * set only if one of them outlasts the tick.
   *
   * With `owner`, one of the call's generations, an overdue step holds that one alone and in the
   * background, so that a step which never settles blocks no handover.
   */
  within<T>(
    step: MaybePromise<T>,
    timeoutMs: number | undefined,
    owner?: Generation,
  ): MaybePromise<T>;
}

export type Work<S, R> = (selection: S, call: Call) => MaybePromise<R>;
