import { existsSync } from "node:fs";
import type { Diagnostic, HostConfig, Jobs, Store } from "@holdfast/registry-core";
import { openSqliteStore, storeJobs } from "@holdfast/store";
import { dataPaths } from "./data-dir.js";
import type { HostOptions } from "./options.js";
import { storeConfigOf } from "./store-config.js";

export interface HostStoreOptions extends Pick<
  HostOptions,
  "dataDir" | "storeInMemory" | "clock" | "log"
> {
  /** Opens pg-boss on PostgreSQL. Queueing a job needs only the store, so commands do without. */
  runsJobs?: boolean | undefined;
}

export interface HostStore {
  readonly kind: "sqlite" | "postgres";
  readonly store: Store;
  readonly jobs: Jobs;
  close(): Promise<void>;
}

/** Opens the store that a valid config names: PostgreSQL, or else the data directory's SQLite. */
export async function openHostStore(
  options: HostStoreOptions,
  config: HostConfig,
): Promise<HostStore> {
  const { clock, log = (): void => {} } = options;
  const settings = storeConfigOf(options, config);
  if (!settings) {
    const file = options.storeInMemory ? ":memory:" : dataPaths(options.dataDir).store;
    const store = await openSqliteStore({ file, clock });
    const jobs = storeJobs({ store, clock, log });
    return { kind: "sqlite", store, jobs, close: () => store.close() };
  }

  const { openPostgresStore, postgresJobs } = await import("@holdfast/store/postgres");
  const store = await openPostgresStore({ ...settings, log });
  if (!options.runsJobs) {
    return { kind: "postgres", store, jobs: storeJobs({ store, log }), close: () => store.close() };
  }
  try {
    const jobs = await postgresJobs({ store, log });
    const close = (): Promise<void> => jobs.close().finally(() => store.close());
    return { kind: "postgres", store, jobs, close };
  } catch (error) {
    await store.close();
    throw error;
  }
}

/** For a host on PostgreSQL: an operator who only set `store.url` would think the data lost. */
export async function dataLeftInSqlite(dataDir: string): Promise<Diagnostic[]> {
  const file = dataPaths(dataDir).store;
  if (!existsSync(file) || !(await hasRecords(file).catch(() => true))) return [];
  const message = `store.url is set, so the host does not use the data in ${file}.`;
  const remedy =
    "To take it along, run `holdfast store export` without store.url, and then " +
    "`holdfast store import` with it. Move the file away once that is done.";
  return [{ level: "warn", code: "STORE_LEFT_BEHIND", field: "store.url", message, remedy }];
}

async function hasRecords(file: string): Promise<boolean> {
  const store = await openSqliteStore({ file });
  const page = await store.list({ limit: 1 }).finally(() => store.close());
  return page.records.length > 0;
}
