import { setImmediate as nextTurn } from "node:timers/promises";
import { deferred, type JobWorker, messageOf, type Unsubscribe } from "@holdfast/registry-core";
import { type StoreLease, tryLease } from "@holdfast/registry-core/store-lease";
import { attemptJob, type AttemptSetting, CLAIM_TTL_MS } from "./attempt.js";
import { type Crew, type Dispatcher, RECHECK_MS } from "./dispatcher.js";
import type { DueEntry } from "./queue.js";

export interface WorkerSetting extends AttemptSetting {
  readonly dispatcher: Dispatcher;
  readonly concurrency: number;
}

interface Running {
  readonly abort: AbortController;
  readonly ended: Promise<void>;
}

/** Asks its dispatcher for jobs whenever the queue changes, a job ends or one falls due. */
export class Worker implements JobWorker {
  readonly #setting: WorkerSetting;
  readonly #running = new Map<string, Running>();
  readonly #unwatch: Unsubscribe;
  readonly #working: Promise<void>;
  #changed = deferred();
  #stopped = false;
  #isFailing = false;

  constructor(setting: WorkerSetting) {
    this.#setting = setting;
    this.#unwatch = setting.dispatcher.watch(this.#wake);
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
      const waitMs = await this.#dispatch();
      const cancel = waitMs < Infinity ? this.#setting.clock.after(waitMs, this.#wake) : undefined;
      await this.#changed.promise;
      cancel?.();
      // SQLite answers without a turn of the event loop, so a long queue would keep requests out.
      await nextTurn();
    }
  }

  readonly #crew: Crew = {
    room: () => (this.#stopped ? 0 : this.#setting.concurrency - this.#running.size),
    isRunning: (id) => this.#running.has(id),
    tryStart: async (entry) => {
      const { store, clock, queue } = this.#setting;
      const key = queue.leaseKey(entry.id);
      const lease = await tryLease({ store, clock, key, ttlMs: CLAIM_TTL_MS });
      if (lease) this.#start(entry, lease);
      return lease !== undefined;
    },
  };

  async #dispatch(): Promise<number> {
    try {
      const waitMs = await this.#setting.dispatcher.dispatch(this.#crew);
      this.#isFailing = false;
      return waitMs;
    } catch (error) {
      this.#report(error);
      return RECHECK_MS;
    }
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
        await this.#setting.dispatcher
          .ended?.(entry)
          .catch((error: unknown) => this.#report(error));
        this.#running.delete(entry.id);
        this.#wake();
      });
    this.#running.set(entry.id, { abort, ended });
  }

  /** Once for an outage, however long it lasts. */
  #report(error: unknown): void {
    if (this.#isFailing) return;
    this.#isFailing = true;
    const { log, queue } = this.#setting;
    log?.("error", `The queue "${queue.name}" could not use the store: ${messageOf(error)}`);
  }
}
