import type { Store, StoredRecord, Unsubscribe } from "@holdfast/registry-core";
import { scanPages } from "@holdfast/registry-core/store-scan";
import { type Crew, type Dispatcher, RECHECK_MS } from "../jobs/dispatcher.js";
import type { DueEntry, Queue, StoredJob } from "../jobs/queue.js";
import type { Boss } from "./boss.js";

const PAGE_SIZE = 500;
/** How many of the oldest due entries a recheck makes sure of. */
const HEAD_SIZE = 100;

/**
 * The queue's index is an outbox: each entry gets a ticket in pg-boss, which decides when and by
 * whom it is run. A ticket whose entry is gone is dropped, and one that is missing is issued again.
 */
export class BossDispatcher implements Dispatcher {
  readonly #store: Store;
  readonly #boss: Boss;
  readonly #queue: Queue;
  readonly #changedKeys = new Set<string>();
  /** Whether every entry but the changed ones has been issued. */
  #isInStep = false;
  #recheckedAt = -Infinity;

  constructor(store: Store, boss: Boss, queue: Queue) {
    this.#store = store;
    this.#boss = boss;
    this.#queue = queue;
  }

  watch(wake: () => void): Unsubscribe {
    return this.#store.watch(this.#queue.index.prefix, (keys) => {
      for (const key of keys) this.#changedKeys.add(key);
      wake();
    });
  }

  async dispatch(crew: Crew): Promise<number> {
    await this.#relay();
    if (crew.room() === 0) return Infinity;
    const now = await this.#store.now();
    await this.#claim(crew);
    if (crew.room() === 0) return Infinity;

    const { index } = this.#queue;
    const later = this.#queue.dueKey({ id: "", runAt: now + 1 });
    const [due, coming] = await Promise.all([
      this.#store.list({ ...index, end: later, limit: HEAD_SIZE }),
      this.#store.list({ ...index, start: later, limit: 1 }),
    ]);
    const waitMs = (entriesOf(coming.records)[0]?.runAt ?? Infinity) - now;
    const elsewhere = entriesOf(due.records).filter(({ id }) => !crew.isRunning(id));
    if (elsewhere.length === 0 && due.cursor === undefined) return waitMs;
    await this.#recheck(crew, elsewhere);
    return Math.min(waitMs, RECHECK_MS);
  }

  /** If the job is still queued, it gets a fresh ticket, so as not to wait for a claim to run out. */
  async ended(entry: DueEntry): Promise<void> {
    await this.#boss.withdraw(this.#queue, entry);
    const job = (await this.#store.get(this.#queue.jobKey(entry.id)))?.value as StoredJob | null;
    if (!job) return;
    const next = { id: entry.id, runAt: job.runAt };
    await this.#boss.withdraw(this.#queue, next);
    await this.#boss.issue(this.#queue, [next]);
  }

  async #relay(): Promise<void> {
    const keys = [...this.#changedKeys];
    const wasInStep = this.#isInStep;
    this.#changedKeys.clear();
    this.#isInStep = false;
    if (wasInStep) await this.#issueKeys(keys);
    else await this.#issueAll();
    this.#isInStep = true;
  }

  async #issueKeys(keys: readonly string[]): Promise<void> {
    for (let from = 0; from < keys.length; from += PAGE_SIZE) {
      const records = await this.#store.getMany(keys.slice(from, from + PAGE_SIZE));
      await this.#boss.issue(this.#queue, entriesOf(records));
    }
  }

  async #issueAll(): Promise<void> {
    await this.#boss.ensureQueue(this.#queue);
    const range = { ...this.#queue.index, limit: PAGE_SIZE };
    for await (const records of scanPages(this.#store, range)) {
      await this.#boss.issue(this.#queue, entriesOf(records));
    }
  }

  async #claim(crew: Crew): Promise<void> {
    for (let room = crew.room(); room > 0; room = crew.room()) {
      const entries = await this.#boss.claim(this.#queue, room);
      for (const entry of entries) {
        const isQueued = await this.#store.get(this.#queue.dueKey(entry));
        if (!isQueued) await this.#boss.withdraw(this.#queue, entry);
        // The ticket of a job that is running stays claimed, until pg-boss offers it again.
        else if (!crew.isRunning(entry.id)) await crew.tryStart(entry);
      }
      if (entries.length < room) return;
    }
  }

  /** These are due and not running here: their worker may have died, with or without a ticket. */
  async #recheck(crew: Crew, entries: readonly DueEntry[]): Promise<void> {
    if (performance.now() - this.#recheckedAt < RECHECK_MS / 2) return;
    this.#recheckedAt = performance.now();
    await this.#boss.retryExpired();
    await this.#boss.issue(this.#queue, entries);
    await this.#claim(crew);
  }
}

function entriesOf(records: readonly (StoredRecord | undefined)[]): DueEntry[] {
  return records.flatMap((record) => (record ? [record.value as DueEntry] : []));
}
