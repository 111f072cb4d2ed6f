import type { Store } from "@holdfast/registry-core";
import { type Dispatcher, RECHECK_MS } from "./dispatcher.js";
import type { DueEntry, Queue } from "./queue.js";

const PAGE_SIZE = 32;

/** Dispatches from the head of the queue's own index by time. */
export function indexDispatcher(store: Store, queue: Queue): Dispatcher {
  return {
    watch: (wake) => store.watch(queue.prefix, wake),
    async dispatch(crew) {
      let waitMs = Infinity;
      let cursor: string | undefined;
      while (crew.room() > 0) {
        const page = await store.list({ ...queue.index, limit: PAGE_SIZE, cursor });
        const now = await store.now();
        for (const record of page.records) {
          const entry = record.value as DueEntry;
          if (crew.room() === 0) return Infinity;
          if (entry.runAt > now) return Math.min(waitMs, entry.runAt - now);
          if (crew.isRunning(entry.id)) continue;
          if (!(await crew.tryStart(entry))) waitMs = RECHECK_MS;
        }
        cursor = page.cursor;
        if (cursor === undefined) break;
      }
      return waitMs;
    },
  };
}
