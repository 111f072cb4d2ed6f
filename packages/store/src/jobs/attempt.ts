import {
  type Clock,
  type JobHandler,
  type Log,
  messageOf,
  type Store,
  type StoreWrite,
} from "@holdfast/registry-core";
import type { StoreLease } from "@holdfast/registry-core/store-lease";
import { outlastOutage } from "@holdfast/registry-core/store-retry";
import type { DueEntry, Queue, StoredJob } from "./queue.js";

/** How long a job waits for a worker that died on another machine. */
export const CLAIM_TTL_MS = 30_000;
const FIRST_RETRY_MS = 1000;
const LONGEST_RETRY_MS = 60 * 60_000;

export interface AttemptSetting {
  readonly store: Store;
  readonly clock: Clock;
  readonly queue: Queue;
  readonly handler: JobHandler;
  readonly log: Log | undefined;
}

/** Runs a job once. Every write checks its version, so one that was added again is left to run. */
export async function attemptJob(
  setting: AttemptSetting,
  entry: DueEntry,
  lease: StoreLease,
  signal: AbortSignal,
): Promise<void> {
  const { store, clock, queue, handler, log } = setting;
  const { id } = entry;
  const key = queue.jobKey(id);
  const dropEntry: StoreWrite = { type: "delete", key: queue.dueKey(entry) };
  const record = await store.get(key);
  const job = record?.value as StoredJob | undefined;
  const asRead = [{ key, version: record?.version ?? null }];
  if (job?.runAt !== entry.runAt) {
    await lease.commit(asRead, [dropEntry]);
    return;
  }
  if (signal.aborted) return;

  // Counted first, so that a job which kills its process is not tried as new for ever.
  const attempt = job.attempts + 1;
  const counted = { ...job, attempts: attempt };
  const begun = await lease.commit(asRead, [{ type: "put", key, value: counted }]);
  if (!begun.ok) return;

  let retryInMs: number | undefined;
  try {
    signal.throwIfAborted();
    retryInMs = (await handler({ id, payload: job.payload, attempt, signal }))?.retryInMs;
    if (Number.isNaN(retryInMs)) throw new Error("Its retryInMs is not a number.");
  } catch (error) {
    retryInMs = Math.min(FIRST_RETRY_MS * 2 ** job.attempts, LONGEST_RETRY_MS);
    const failure = `Job "${id}" of "${queue.name}" failed, and runs again in ${retryInMs} ms`;
    if (!signal.aborted) log?.("error", `${failure}: ${messageOf(error)}`);
  }

  const asBegun = [{ key, version: begun.version }];
  const wasCutOff = signal.aborted;
  // A job that ends during an outage would otherwise run again.
  await outlastOutage({ clock, forMs: CLAIM_TTL_MS, signal }, async () => {
    if (wasCutOff) return lease.commit(asBegun, [{ type: "put", key, value: job }]);
    if (retryInMs === undefined) return lease.commit(asBegun, [dropEntry, { type: "delete", key }]);
    const runAt = (await store.now()) + retryInMs;
    return lease.commit(asBegun, [dropEntry, ...queue.put(id, { ...counted, runAt })]);
  });
}
