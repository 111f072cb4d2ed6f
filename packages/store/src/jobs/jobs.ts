import {
  type Clock,
  HoldfastError,
  type Jobs,
  type Log,
  type Store,
  systemClock,
} from "@holdfast/registry-core";
import type { Dispatcher } from "./dispatcher.js";
import { indexDispatcher } from "./index-dispatcher.js";
import { Queue } from "./queue.js";
import { Worker } from "./worker.js";

export interface StoreJobsOptions {
  store: Store;
  clock?: Clock | undefined;
  /** Hears of a handler that rejects, with its message as it is. */
  log?: Log | undefined;
}

/** The jobs port, on any store. Nothing runs until `work` is called. */
export function storeJobs(options: StoreJobsOptions): Jobs {
  return dispatchedJobs(options, (queue) => indexDispatcher(options.store, queue));
}

/** Jobs that are kept as records, whoever dispatches them. */
export function dispatchedJobs(
  { store, clock = systemClock, log }: StoreJobsOptions,
  dispatcherFor: (queue: Queue) => Dispatcher,
): Jobs {
  return {
    writesFor(name, { id, payload, runAt = clock.now() }) {
      if (!Number.isFinite(runAt)) throw invalid("runAt", "milliseconds since the epoch");
      return new Queue(name).put(id, { payload, runAt, attempts: 0 });
    },
    work(name, { concurrency }, handler) {
      if (!Number.isInteger(concurrency) || concurrency < 1) {
        throw invalid("concurrency", "a whole number, 1 or more");
      }
      const queue = new Queue(name);
      const dispatcher = dispatcherFor(queue);
      return new Worker({ store, clock, log, queue, dispatcher, concurrency, handler });
    },
  };
}

function invalid(field: string, expected: string): HoldfastError {
  return new HoldfastError("JOBS_INVALID_INPUT", `${field} must be ${expected}.`, { field });
}
