import type { Store, StoreCheck, StoreWrite } from "@holdfast/registry-core";
import { scan } from "@holdfast/registry-core/store-scan";
import type { Claim } from "./job.js";
import { erase, PAGE_SIZE, put, timeKey } from "./records.js";
import type { TurnEnd } from "./turns.js";

const MAX_RUNS_PER_JOB = 50;
const MAX_RUNS = 5_000;

const RECENT = "schedule/recent/";
const ofJob = (jobId: string): string => `schedule/run/${jobId}/`;

export interface RunRecord extends Claim, TurnEnd {
  jobId: string;
  jobName: string;
  sessionKey: string;
  endedAtMs: number;
}

type RunRef = Pick<RunRecord, "jobId" | "runId" | "dueAtMs">;

/** Finished runs, which outlive their jobs. Each is kept under its job and in one list of all. */
export class History {
  readonly #store: Store;

  constructor(store: Store) {
    this.#store = store;
  }

  async has(run: RunRef): Promise<boolean> {
    return (await this.#store.get(keyByJob(run))) !== undefined;
  }

  /** The part of a commit that records a run, once, and drops the oldest to make room. */
  async recording(run: RunRecord): Promise<{ checks: StoreCheck[]; writes: StoreWrite[] }> {
    const dropped = await this.#excess(ofJob(run.jobId), MAX_RUNS_PER_JOB - 1);
    dropped.push(...(await this.#excess(RECENT, MAX_RUNS - 1 + dropped.length)));
    return {
      checks: [{ key: keyByJob(run), version: null }],
      writes: [...dropped.flatMap(keysOf).map(erase), ...keysOf(run).map((key) => put(key, run))],
    };
  }

  count(jobId: string | undefined): Promise<number> {
    return this.#store.count({ prefix: prefixFor(jobId) });
  }

  /** Newest first. Without a job, the runs of all. */
  async page(jobId: string | undefined, offset: number, limit: number): Promise<RunRecord[]> {
    const runs: RunRecord[] = [];
    const range = { prefix: prefixFor(jobId), reverse: true };
    const pageSize = Math.min(offset + limit, PAGE_SIZE);
    for await (const { value } of scan(this.#store, { ...range, limit: pageSize })) {
      if (runs.push(value as unknown as RunRecord) === offset + limit) break;
    }
    return runs.slice(offset);
  }

  async #excess(prefix: string, room: number): Promise<RunRecord[]> {
    const limit = (await this.#store.count({ prefix })) - room;
    if (limit <= 0) return [];
    const { records } = await this.#store.list({ prefix, limit });
    return records.map(({ value }) => value as unknown as RunRecord);
  }
}

function prefixFor(jobId: string | undefined): string {
  return jobId === undefined ? RECENT : ofJob(jobId);
}

function keyByJob({ jobId, dueAtMs, runId }: RunRef): string {
  return `${ofJob(jobId)}${timeKey(dueAtMs)}/${runId}`;
}

function keysOf(run: RunRecord): string[] {
  return [keyByJob(run), `${RECENT}${timeKey(run.endedAtMs)}/${run.runId}`];
}
