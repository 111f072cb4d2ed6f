import type { Json } from "../json.js";
import { definePort, type Port } from "./port.js";
import type { StoreWrite } from "./store.js";

export interface NewJob {
  /** A queue has one job of each id: adding it again replaces it. */
  readonly id: string;
  readonly payload: Json;
  /** By the store's clock. By default, at once. */
  readonly runAt?: number | undefined;
}

export interface Job {
  readonly id: string;
  readonly payload: Json;
  /** From 1. An attempt that a crash cut off counts, and one that a shutdown cut off does not. */
  readonly attempt: number;
  /** Aborts when the worker stops, or has lost its claim on the job. */
  readonly signal: AbortSignal;
}

/** Nothing ends the job. A rejection is logged and tried again later. */
export type JobHandler = (job: Job) => Promise<{ retryInMs: number } | undefined>;

export interface JobWorker {
  /** Aborts the running jobs, which stay queued, and waits for their handlers. */
  stop(): Promise<void>;
}

/** Durable work. A job runs at least once, and in one process at a time. */
export interface Jobs {
  /** The job is queued by committing these, so it can share a commit with the record it is for. */
  writesFor(queue: string, job: NewJob): StoreWrite[];
  work(queue: string, options: { concurrency: number }, handler: JobHandler): JobWorker;
}

export const jobsPort: Port<Jobs> = definePort("jobs");
