import { HoldfastError, type Jobs, type JobWorker, type Log } from "@holdfast/registry-core";
import { dispatchedJobs } from "../jobs/jobs.js";
import { BossDispatcher } from "./boss-dispatcher.js";
import { openBoss } from "./boss.js";
import { databaseOf, type PostgresStore } from "./store.js";

export interface PostgresJobsOptions {
  /** As `openPostgresStore` gave it: pg-boss uses its connections. */
  store: PostgresStore;
  /** Hears of a handler that rejects, with its message as it is. */
  log?: Log | undefined;
}

export interface PostgresJobs extends Jobs, AsyncDisposable {
  /** Stops the workers that are left. Call it before the store closes. */
  close(): Promise<void>;
}

/** The jobs port on pg-boss, whose schema it creates if need be. Nothing runs until `work`. */
export async function postgresJobs({ store, log }: PostgresJobsOptions): Promise<PostgresJobs> {
  const database = databaseOf(store);
  if (!database) {
    const problem = "store must be the object that openPostgresStore gave.";
    throw new HoldfastError("JOBS_INVALID_INPUT", problem, { field: "store" });
  }
  const boss = await openBoss(database);
  const jobs = dispatchedJobs({ store, log }, (queue) => new BossDispatcher(store, boss, queue));
  const workers = new Set<JobWorker>();
  const close = async (): Promise<void> => {
    await Promise.all([...workers].map((worker) => worker.stop()));
  };
  return {
    writesFor: (queue, job) => jobs.writesFor(queue, job),
    work(queue, options, handler) {
      const worker = jobs.work(queue, options, handler);
      workers.add(worker);
      return { stop: () => worker.stop().finally(() => workers.delete(worker)) };
    },
    close,
    [Symbol.asyncDispose]: close,
  };
}
