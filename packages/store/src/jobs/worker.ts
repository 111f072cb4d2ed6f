import { setImmediate as nextTurn } from "node:timers/promises";
import {
  type Clock,
  deferred,
  type JobWorker,
  messageOf,
  type Unsubscribe,
} from "@holdfast/registry-core";
import { type StoreLease, tryLease } from "@holdfast/registry-core/store-lease";
import { attemptJob, type AttemptSetting } from "./attempt.js";
import type { DueEntry } from "./queue.js";

/** How long a job waits for a worker that died on another machine. */
export const CLAIM_TTL_MS = 30_000;
/** A death changes no key, so a job that another worker has is looked at again. */
const RECHECK_MS = 1000;
const PAGE_SIZE = 32;

export interface WorkerSetting extends AttemptSetting {
  readonly clock: Clock;
  readonly concurrency: number;
}

interface Running {
  readonly abort: AbortController;
  readonly ended: Promise<void>;
}

/** Looks at the head of a queue whenever the queue changes, a job ends or one falls due. */
export class Worker implements JobWorker {
  readonly #setting: WorkerSetting;
  readonly #running = new Map<string, Running>();
  readonly #unwatch: Unsubscribe;
  readonly #working: Promise<void>;
  #changed = deferred();
  #stopped = false;

  constructor(setting: WorkerSetting) {
    this.#setting = setting;
    this.#unwatch = setting.store.watch(setting.queue.prefix, this.#wake);
    this.#working = this.#work();
  }

  async stop(): Promise<void> {
    this.#stopped = true;
    this.#unwatch();
    this.#wake();
    for (const { abort } of this.#running.values()) abort.abort();
    await this.#working;
    await Promise.all([...this.#running.values()].map(({ ended }) => ended));
  }

  readonly #wake = (): void => this.#changed.resolve();

  async #work(): Promise<void> {
    while (!this.#stopped) {
      this.#changed = deferred();
      const waitMs = await this.#startDueJobs().catch((error: unknown) => {
        this.#report(error);
        return RECHECK_MS;
      });
      const cancel = waitMs < Infinity ? this.#setting.clock.after(waitMs, this.#wake) : undefined;
      await this.#changed.promise;
      cancel?.();
      // SQLite answers without a turn of the event loop, so a long queue would keep requests out.
      await nextTurn();
    }
  }

  /** Gives the time after which to look again, should nothing change. */
  async #startDueJobs(): Promise<number> {
    const { store, clock, queue } = this.#setting;
    let waitMs = Infinity;
    let cursor: string | undefined;
    while (this.#hasRoom()) {
      const page = await store.list({ ...queue.index, limit: PAGE_SIZE, cursor });
      const now = await store.now();
      for (const record of page.records) {
        const entry = record.value as DueEntry;
        if (!this.#hasRoom()) return Infinity;
        if (entry.runAt > now) return Math.min(waitMs, entry.runAt - now);
        if (this.#running.has(entry.id)) continue;
        const key = queue.leaseKey(entry.id);
        const lease = await tryLease({ store, clock, key, ttlMs: CLAIM_TTL_MS });
        if (lease) this.#start(entry, lease);
        else waitMs = RECHECK_MS;
      }
      cursor = page.cursor;
      if (cursor === undefined) break;
    }
    return waitMs;
  }

  #hasRoom(): boolean {
    return !this.#stopped && this.#running.size < this.#setting.concurrency;
  }

  #start(entry: DueEntry, lease: StoreLease): void {
    const abort = new AbortController();
    const onLost = (): void => abort.abort(lease.signal.reason);
    lease.signal.addEventListener("abort", onLost);
    if (this.#stopped) abort.abort();
    const ended = attemptJob(this.#setting, entry, lease, abort.signal)
      .catch((error: unknown) => this.#report(error))
      .then(async () => {
        lease.signal.removeEventListener("abort", onLost);
        await lease.release();
        this.#running.delete(entry.id);
        this.#wake();
      });
    this.#running.set(entry.id, { abort, ended });
  }

  #report(error: unknown): void {
    const { log, queue } = this.#setting;
    log?.("error", `The queue "${queue.name}" could not use the store: ${messageOf(error)}`);
  }
}
