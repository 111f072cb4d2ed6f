import type { Unsubscribe } from "@holdfast/registry-core";
import type { DueEntry } from "./queue.js";

/** A death changes no key, so a job that another worker has is looked at again. */
export const RECHECK_MS = 1000;

/** A worker, as its dispatcher sees it. */
export interface Crew {
  /** How many more jobs it can start. */
  room(): number;
  isRunning(id: string): boolean;
  /** False if another worker has the job. */
  tryStart(entry: DueEntry): Promise<boolean>;
}

/** Decides which jobs of a queue a worker runs, and when. */
export interface Dispatcher {
  watch(wake: () => void): Unsubscribe;
  /** Starts what is due. Gives the time after which to call again, should nothing change. */
  dispatch(crew: Crew): Promise<number>;
  /** An attempt is over, however it went, and its lease released. */
  ended?(entry: DueEntry): Promise<void>;
}
