import type { Clock, Jobs, JobWorker, Store } from "@holdfast/registry-core";
import type { ScheduleTimer } from "./timer.js";

const QUEUE = "schedule";
/** A job cannot be taken back, so a far time, which may yet change, is left to a later sweep. */
const HORIZON_MS = 60_000;

/** Each due time is one job, however many hosts ask for it, and wakes the host that takes it. */
export function jobsTimer(jobs: Jobs, store: Store, clock: Clock): ScheduleTimer {
  let worker: JobWorker | undefined;
  let lastAsked: number | undefined;
  return {
    start(wake) {
      worker = jobs.work(QUEUE, { concurrency: 1 }, async ({ payload }) => {
        // The store's clock may be ahead of this host's.
        const earlyMs = (payload as number) - clock.now();
        if (earlyMs > 0) return { retryInMs: earlyMs };
        await wake();
        return undefined;
      });
    },
    async wakeAt(atMs) {
      const waitMs = atMs - clock.now();
      const isQueued = atMs === lastAsked && waitMs > 0;
      if (isQueued || waitMs > HORIZON_MS) return;
      const job = { id: String(atMs), payload: atMs, runAt: atMs };
      await store.commit([], jobs.writesFor(QUEUE, job));
      lastAsked = atMs;
    },
    stop: () => worker?.stop(),
  };
}
