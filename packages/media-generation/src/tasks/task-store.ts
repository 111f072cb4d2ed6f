import {
  deferred,
  type Json,
  type Registry,
  type Store,
  type StoredRecord,
  storePort,
  type StoreWrite,
} from "@holdfast/registry-core";
import { isLiveLease, type StoreLease, tryLease } from "@holdfast/registry-core/store-lease";
import { TASK_LIMITS } from "./limits.js";
import { isOpen, KEYS, type TaskRecord } from "./records.js";
import { recoveryWrites } from "./recovery.js";

export const TASK_EVENT = "media.task";

export interface TaskQuery {
  cursor?: string | undefined;
  limit?: number | undefined;
  sessionKey?: string | undefined;
}

/** Tasks in the store. A record and its indexes change in one commit, which clients hear of. */
export class TaskStore {
  readonly #registry: Registry;

  constructor(registry: Registry) {
    this.#registry = registry;
  }

  get #store(): Store {
    return this.#registry.port(storePort);
  }

  async get(taskId: string): Promise<TaskRecord | undefined> {
    return recordOf(await this.#store.get(KEYS.task(taskId)));
  }

  /** Newest first. */
  async list(query: TaskQuery): Promise<{ records: TaskRecord[]; cursor: string | undefined }> {
    const { sessionKey, limit = TASK_LIMITS.defaultPage } = query;
    const prefix = sessionKey === undefined ? KEYS.task("") : KEYS.ofSession(sessionKey, "");
    const page = await this.#store.list({ prefix, limit, cursor: query.cursor, reverse: true });
    const records =
      sessionKey === undefined ? page.records : await this.#indexed(page.records, prefix);
    return { records: records.flatMap((it) => recordOf(it) ?? []), cursor: page.cursor };
  }

  /** Those that run or are still to be delivered, oldest first. */
  async listOpen(): Promise<TaskRecord[]> {
    const prefix = KEYS.open("");
    const page = await this.#store.list({ prefix, limit: TASK_LIMITS.records });
    return (await this.#indexed(page.records, prefix)).flatMap((it) => recordOf(it) ?? []);
  }

  /** Stores a running task, unless `repeatOf` accepts the last one with its digest, and gives that. */
  async add(
    record: TaskRecord,
    repeatOf: (taskId: string) => Promise<TaskRecord | undefined>,
  ): Promise<TaskRecord | undefined> {
    const { taskId, sessionKey, digest } = record;
    const key = digest && KEYS.request(digest);
    for (;;) {
      const last = key ? await this.#store.get(key) : undefined;
      const repeated = last && (await repeatOf(last.value as string));
      if (repeated) return repeated;

      const writes = [...writesFor(record), ...recoveryWrites(this.#registry, taskId)];
      if (sessionKey !== undefined) writes.push(put(KEYS.ofSession(sessionKey, taskId), true));
      if (key) writes.push(put(key, taskId));
      const checks = key ? [{ key, version: last?.version ?? null }] : [];
      if ((await this.#store.commit(checks, writes)).ok) break;
    }
    this.#announce(taskId);
    return undefined;
  }

  /** `edit` runs again if another change came first, and gives `undefined` to change nothing. */
  async change(
    taskId: string,
    edit: (record: TaskRecord) => TaskRecord | undefined,
  ): Promise<TaskRecord | undefined> {
    const key = KEYS.task(taskId);
    for (;;) {
      const stored = await this.#store.get(key);
      const before = recordOf(stored);
      const after = before && edit(before);
      if (!stored || !after) return before;

      const writes = writesFor(after);
      if (after.digest && before.status === "running" && after.status !== "running") {
        const expiresAt = (await this.#store.now()) + TASK_LIMITS.duplicateMs;
        writes.push(put(KEYS.request(after.digest), taskId, expiresAt));
      }
      if (!(await this.#store.commit([{ key, version: stored.version }], writes)).ok) continue;
      this.#announce(taskId);
      return after;
    }
  }

  async remove({ taskId, sessionKey }: TaskRecord): Promise<void> {
    const keys = [KEYS.task(taskId), KEYS.open(taskId)];
    if (sessionKey !== undefined) keys.push(KEYS.ofSession(sessionKey, taskId));
    await this.#store.commit([], keys.map(erase));
    this.#announce(taskId);
  }

  /** Forgets the oldest ended tasks. Their files stay, since callers were given the paths. */
  async prune(): Promise<void> {
    const prefix = KEYS.task("");
    const limit = (await this.#store.count({ prefix })) - TASK_LIMITS.records;
    if (limit <= 0) return;
    for (const stored of (await this.#store.list({ prefix, limit })).records) {
      const record = recordOf(stored);
      if (record && !isOpen(record)) await this.remove(record);
    }
  }

  /** For a new task, whose id nobody else can know yet. */
  async lease(taskId: string): Promise<StoreLease> {
    const request = { store: this.#store, clock: this.#registry.clock, key: KEYS.lease(taskId) };
    return (await tryLease({ ...request, ttlMs: TASK_LIMITS.leaseMs })) as StoreLease;
  }

  async isLeaseHeld(taskId: string): Promise<boolean> {
    return isLiveLease(await this.#store.get(KEYS.lease(taskId)));
  }

  /** Asks whichever host runs the task to cancel it, and waits a while for it to end. */
  async requestCancel(taskId: string): Promise<void> {
    const store = this.#store;
    const over = deferred();
    const look = async (): Promise<void> => {
      if ((await this.get(taskId))?.status !== "running") over.resolve();
    };
    const unwatch = store.watch(KEYS.task(taskId), () => void look().catch(() => over.resolve()));
    const cancelTimer = this.#registry.clock.after(TASK_LIMITS.remoteCancelMs, over.resolve);
    try {
      const expiresAt = (await store.now()) + TASK_LIMITS.leaseMs;
      await store.commit([], [put(KEYS.cancel(taskId), true, expiresAt)]);
      await look();
      await over.promise;
    } finally {
      unwatch();
      cancelTimer();
    }
  }

  onCancelRequest(taskId: string, listener: () => void): () => void {
    const key = KEYS.cancel(taskId);
    const unwatch = this.#store.watch(key, listener);
    // Another host may have seen the task, and asked, before this one knew that it was stored.
    this.#store.get(key).then(
      (request) => request && listener(),
      () => undefined,
    );
    return unwatch;
  }

  #indexed(index: StoredRecord[], prefix: string): Promise<(StoredRecord | undefined)[]> {
    return this.#store.getMany(index.map(({ key }) => KEYS.task(key.slice(prefix.length))));
  }

  #announce(taskId: string): void {
    this.#registry.broadcast({ event: TASK_EVENT, scope: "operator.read", payload: { taskId } });
  }
}

function writesFor(record: TaskRecord): StoreWrite[] {
  const mark = KEYS.open(record.taskId);
  return [put(KEYS.task(record.taskId), record), isOpen(record) ? put(mark, true) : erase(mark)];
}

function put(key: string, value: unknown, expiresAt?: number): StoreWrite {
  // The store takes no `undefined` members.
  return { type: "put", key, value: JSON.parse(JSON.stringify(value)) as Json, expiresAt };
}

function erase(key: string): StoreWrite {
  return { type: "delete", key };
}

function recordOf(stored: StoredRecord | undefined): TaskRecord | undefined {
  return stored?.value as unknown as TaskRecord | undefined;
}
