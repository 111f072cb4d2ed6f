import { isDeepStrictEqual } from "node:util";
import {
  HoldfastError,
  type MaybePromise,
  oneAtATime,
  type Store,
  type StoreCheck,
  type StoreWrite,
  type Unsubscribe,
} from "@holdfast/registry-core";
import { scan } from "@holdfast/registry-core/store-scan";
import { digest, type Job, type JobDefinition } from "./job.js";
import { erase, PAGE_SIZE, put, timeKey } from "./records.js";
import { firstDue } from "./timing.js";

const MAX_JOBS_PER_PLUGIN = 1_000;

const JOBS = "schedule/job/";
const DUE = "schedule/due/";
const RUNNING = "schedule/running/";
const OWNERS = "schedule/owner/";
const ofPlugin = (pluginId: string): string => `schedule/plugin/${digest(pluginId)}/`;
const ofSession = (sessionKey: string): string => `schedule/session/${digest(sessionKey)}/`;

/** The value of every index record. */
export type JobRef = Pick<Job, "id" | "pluginId" | "tag">;

export interface JobChange {
  action: "added" | "updated" | "removed" | "started" | "finished";
  /** The job as it is afterwards; `undefined` if it is gone. */
  job: Job | undefined;
  checks?: StoreCheck[];
  writes?: StoreWrite[];
}

type Decide = (job: Job | undefined) => MaybePromise<JobChange | undefined>;

/** Keeps jobs and their indexes in step. */
export class JobStore {
  readonly #store: Store;
  readonly #onChange: (jobId: string, change: JobChange) => void;
  /** So that calls take effect in the order in which they were made. */
  readonly #inOrder = oneAtATime();

  constructor(store: Store, onChange: (jobId: string, change: JobChange) => void) {
    this.#store = store;
    this.#onChange = onChange;
  }

  /** Resolves once the changes asked for so far are made. */
  settled(): Promise<void> {
    return this.#inOrder(() => undefined);
  }

  /** `decide` runs again if another process changed the job meanwhile. */
  change(id: string, decide: Decide): Promise<JobChange | undefined> {
    return this.#inOrder(() => this.#change(id, decide));
  }

  async remove(id: string): Promise<boolean> {
    return (await this.change(id, removal)) !== undefined;
  }

  removeOfPlugin(pluginId: string): Promise<RemovalOutcome> {
    return this.#removeAll(ofPlugin(pluginId), () => true);
  }

  removeOfSession(
    sessionKey: string,
    matches: (ref: JobRef) => boolean = () => true,
  ): Promise<RemovalOutcome> {
    return this.#removeAll(ofSession(sessionKey), matches);
  }

  async get(id: string): Promise<Job | undefined> {
    return (await this.#store.get(JOBS + id))?.value as Job | undefined;
  }

  all(): Promise<Job[]> {
    return this.#values(JOBS);
  }

  /** Every plugin that has ever had a job. */
  owners(): Promise<string[]> {
    return this.#values(OWNERS);
  }

  running(): Promise<JobRef[]> {
    return this.#values(RUNNING);
  }

  dueBy(now: number): Promise<JobRef[]> {
    return this.#values(DUE, DUE + timeKey(now + 1));
  }

  async firstDueAfter(now: number): Promise<number | undefined> {
    const page = await this.#store.list({ prefix: DUE, start: DUE + timeKey(now + 1), limit: 1 });
    const [first] = page.records;
    return first && Number.parseInt(first.key.slice(DUE.length), 10);
  }

  /** Also hears of other processes. */
  onDueChange(listener: () => void): Unsubscribe {
    return this.#store.watch(DUE, listener);
  }

  async #change(id: string, decide: Decide): Promise<JobChange | undefined> {
    const key = JOBS + id;
    for (;;) {
      const record = await this.#store.get(key);
      const before = record?.value as Job | undefined;
      const change = await decide(before);
      if (!change) return undefined;

      const { job } = change;
      const checks = [{ key, version: record?.version ?? null }, ...(change.checks ?? [])];
      const writes = [
        job ? put(key, job) : erase(key),
        ...indexWrites(before, job),
        ...(change.writes ?? []),
      ];
      if (!before && job?.pluginId !== undefined) {
        const owner = await this.#checkRoom(job.pluginId);
        checks.push(owner);
        writes.push(put(owner.key, job.pluginId));
      }
      if (!(await this.#store.commit(checks, writes)).ok) continue;
      this.#onChange(id, change);
      return change;
    }
  }

  /** Every addition rewrites the owner record, so two processes cannot both take the last place. */
  async #checkRoom(pluginId: string): Promise<StoreCheck> {
    const key = OWNERS + digest(pluginId);
    const version = (await this.#store.get(key))?.version ?? null;
    const count = await this.#store.count({ prefix: ofPlugin(pluginId) });
    if (count < MAX_JOBS_PER_PLUGIN) return { key, version };
    throw new HoldfastError("TOO_MANY_JOBS", `The plugin already has ${count} scheduled turns.`, {
      remedy: "Unschedule some, and give a name to a job that is scheduled again and again.",
    });
  }

  #removeAll(prefix: string, matches: (ref: JobRef) => boolean): Promise<RemovalOutcome> {
    return this.#inOrder(async () => {
      const outcome: RemovalOutcome = { removed: 0, failures: [] };
      for (const { id } of (await this.#values<JobRef>(prefix)).filter(matches)) {
        try {
          if (await this.#change(id, removal)) outcome.removed++;
        } catch (error) {
          outcome.failures.push(error);
        }
      }
      return outcome;
    });
  }

  async #values<T>(prefix: string, end?: string): Promise<T[]> {
    const values: T[] = [];
    const range = end === undefined ? { prefix } : { prefix, end };
    const records = scan(this.#store, { ...range, limit: PAGE_SIZE });
    for await (const { value } of records) values.push(value as T);
    return values;
  }
}

export interface RemovalOutcome {
  removed: number;
  failures: unknown[];
}

/** Adds a job or updates it. An unchanged timing keeps its due time, even one that was missed. */
export function definitionChange(
  job: Job | undefined,
  definition: JobDefinition,
  now: number,
): JobChange | undefined {
  const keepsTiming = job && isDeepStrictEqual(job.timing, definition.timing);
  const fields = ["sessionKey", "message", "deliveryMode", "deleteAfterRun"] as const;
  if (keepsTiming && fields.every((field) => job[field] === definition[field])) return undefined;
  return {
    action: job ? "updated" : "added",
    job: {
      ...definition,
      createdAtMs: job?.createdAtMs ?? now,
      updatedAtMs: now,
      nextRunAtMs: keepsTiming ? job.nextRunAtMs : firstDue(definition.timing, now),
      running: job?.running,
    },
  };
}

function removal(job: Job | undefined): JobChange | undefined {
  return job && { action: "removed", job: undefined };
}

function indexWrites(before: Job | undefined, after: Job | undefined): StoreWrite[] {
  const [had, has] = [indexKeys(before), indexKeys(after)];
  const ref = { id: after?.id, pluginId: after?.pluginId, tag: after?.tag };
  return [
    ...had.filter((key) => !has.includes(key)).map(erase),
    ...has.filter((key) => !had.includes(key)).map((key) => put(key, ref)),
  ];
}

function indexKeys(job: Job | undefined): string[] {
  if (!job) return [];
  const { id, pluginId, sessionKey, nextRunAtMs, running } = job;
  // The heartbeat belongs to the config, so neither a plugin nor a session takes it along.
  const keys = pluginId === undefined ? [] : [ofPlugin(pluginId) + id, ofSession(sessionKey) + id];
  // A running job is never due, so its turns cannot pile up.
  if (running) keys.push(RUNNING + id);
  else if (nextRunAtMs !== undefined) keys.push(`${DUE}${timeKey(nextRunAtMs)}/${id}`);
  return keys;
}
