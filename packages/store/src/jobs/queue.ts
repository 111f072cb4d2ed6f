import type { Json, StoreWrite } from "@holdfast/registry-core";

const TIME_DIGITS = String(Number.MAX_SAFE_INTEGER).length;

export type StoredJob = { payload: Json; runAt: number; attempts: number };

/** An entry of the index by time. It is left over if its job has since got another time. */
export type DueEntry = { id: string; runAt: number };

/** How one queue lies in the store: its jobs by id, an index by time, and the running ones' leases. */
export class Queue {
  readonly name: string;
  readonly prefix: string;

  constructor(name: string) {
    this.name = name;
    this.prefix = `jobs/${encodeURIComponent(name)}/`;
  }

  jobKey(id: string): string {
    return `${this.prefix}job/${id}`;
  }

  leaseKey(id: string): string {
    return `${this.prefix}lease/${id}`;
  }

  dueKey({ id, runAt }: DueEntry): string {
    return `${this.prefix}due/${String(runAt).padStart(TIME_DIGITS, "0")}/${id}`;
  }

  /** Soonest first. */
  get index(): { prefix: string } {
    return { prefix: `${this.prefix}due/` };
  }

  put(id: string, job: StoredJob): StoreWrite[] {
    const runAt = Math.min(Math.max(Math.ceil(job.runAt), 0), Number.MAX_SAFE_INTEGER);
    return [
      { type: "put", key: this.jobKey(id), value: { ...job, runAt } },
      { type: "put", key: this.dueKey({ id, runAt }), value: { id, runAt } },
    ];
  }
}
