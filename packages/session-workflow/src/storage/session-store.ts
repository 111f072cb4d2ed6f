import { isDeepStrictEqual } from "node:util";
import { copyJson, type MaybePromise, type Registry, type Store } from "@holdfast/registry-core";
import { isStoreOutage, outlastOutage, type Patience } from "@holdfast/registry-core/store-retry";
import { logFailure } from "../errors.js";
import { outlastDoubt } from "./doubt.js";
import { Draft } from "./draft.js";
import { read } from "./reading.js";
import { addReceipt, type Receipt, wasApplied } from "./receipts.js";
import { KEYS, type RecentRecord, type SessionRecord } from "./records.js";
import { SerialQueues } from "./serial-queues.js";

type Edit<T> = (draft: Draft) => MaybePromise<T>;

/** What the attempts at one change share. */
interface Attempts<T> {
  /** The commit that was sent last, until it is known whether it was applied. */
  inDoubt?: { receipt: Receipt; draft: Draft; result: T } | undefined;
}

/**
 * Every change to a session checks and rewrites its record, so all that a change reads of the
 * session is still true when it commits. The indexes and the counter move in the same commit.
 */
export class SessionStore {
  readonly #registry: Registry;
  readonly #store: Store;
  readonly #patience: Patience;
  // Only spares retries: other processes are kept out by the version checks.
  readonly #queues = new SerialQueues();

  constructor(registry: Registry, store: Store, patience: Patience) {
    this.#registry = registry;
    this.#store = store;
    this.#patience = patience;
  }

  get(key: string): Promise<SessionRecord | undefined> {
    return read(this.#store, KEYS.session(key));
  }

  /** `edit` runs again if another process came first, so its effects belong in `afterCommit`. */
  change<T>(key: string, edit: Edit<T>): Promise<T> {
    return this.#queues.run(key, () => this.#apply(key, edit));
  }

  /** A `change` that must not be made twice: if its commit rejects, it finds out and goes on. */
  async changeOnce<T>(key: string, edit: Edit<T>): Promise<T> {
    const attempts: Attempts<T> = {};
    try {
      return await this.#attempt(key, edit, attempts);
    } catch (error) {
      if (!attempts.inDoubt || !isStoreOutage(error)) throw error;
      return outlastDoubt(this.#patience, error, () => this.#attempt(key, edit, attempts));
    }
  }

  /** A `changeOnce` that also waits for a store that is down already. */
  insist<T>(key: string, edit: Edit<T>): Promise<T> {
    const attempts: Attempts<T> = {};
    return outlastOutage(this.#patience, () => this.#attempt(key, edit, attempts));
  }

  /** The waits between attempts are outside the queue, so that other calls still fail quickly. */
  #attempt<T>(key: string, edit: Edit<T>, attempts: Attempts<T>): Promise<T> {
    return this.#queues.run(key, async () => {
      const { inDoubt } = attempts;
      if (inDoubt && (await wasApplied(this.#store, inDoubt.receipt))) {
        await this.#runEffects(inDoubt.draft);
        return inDoubt.result;
      }
      attempts.inDoubt = undefined;
      return this.#apply(key, edit, attempts);
    });
  }

  async #apply<T>(key: string, edit: Edit<T>, attempts?: Attempts<T>): Promise<T> {
    for (;;) {
      const record = await this.#store.get(KEYS.session(key));
      const before = record?.value as SessionRecord | undefined;
      const draft = new Draft(key, copyJson(before), this.#registry.clock.now());
      let result: T;
      try {
        result = await edit(draft);
      } catch (error) {
        if (isStoreOutage(error)) throw error;
        // It may have read some records before another host's commit, and some after.
        if ((await this.#store.get(KEYS.session(key)))?.version === record?.version) throw error;
        continue;
      }

      if (draft.writes.length > 0 || !isDeepStrictEqual(before, draft.session)) {
        draft.checks.push({ key: KEYS.session(key), version: record?.version ?? null });
        if (attempts) {
          attempts.inDoubt = { receipt: await addReceipt(this.#store, draft), draft, result };
        }
        const isApplied = await this.#commit(draft, before);
        if (attempts) attempts.inDoubt = undefined;
        if (!isApplied) continue;
      }
      await this.#runEffects(draft);
      return result;
    }
  }

  async #commit(draft: Draft, before: SessionRecord | undefined): Promise<boolean> {
    writeSession(draft, before);
    const commit = async (): Promise<boolean> =>
      (await this.#store.commit(draft.checks, draft.writes)).ok;

    const growth = Number(draft.session !== undefined) - Number(before !== undefined);
    if (growth === 0) return commit();
    return this.#queues.run(KEYS.count, async () => {
      const count = await this.#store.get(KEYS.count);
      draft.checks.push({ key: KEYS.count, version: count?.version ?? null });
      draft.put(KEYS.count, Number(count?.value ?? 0) + growth);
      return commit();
    });
  }

  async #runEffects({ key, effects }: Draft): Promise<void> {
    for (const effect of effects) {
      try {
        await effect();
      } catch (error) {
        logFailure(this.#registry, `Announcing a change of session "${key}"`)(error);
      }
    }
  }
}

function writeSession(draft: Draft, before: SessionRecord | undefined): void {
  const { key, session } = draft;
  if (session) draft.put(KEYS.session(key), session);
  else draft.delete(KEYS.session(key));

  const oldPlace = before && KEYS.recent(key, before.updatedAt);
  const newPlace = session && KEYS.recent(key, session.updatedAt);
  if (oldPlace && oldPlace !== newPlace) draft.delete(oldPlace);
  if (newPlace) draft.put(newPlace, { key, label: session.label } satisfies RecentRecord);

  // Rewritten whenever the runs change, since every host watches it for work.
  const sameQueue = before?.queue.length === session?.queue.length;
  if (sameQueue && before?.running === session?.running) return;
  if (session && hasRuns(session)) draft.put(KEYS.pending(key), true);
  else draft.delete(KEYS.pending(key));
}

export function hasRuns({ running, queue }: SessionRecord): boolean {
  return running !== undefined || queue.length > 0;
}
