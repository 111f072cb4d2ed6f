import {
  type Clock,
  type Log,
  type Store,
  type SyncStore,
  systemClock,
} from "@holdfast/registry-core";
import { checkRange } from "../input.js";
import { CommitLog } from "./commit-log.js";
import { Connection } from "./connection.js";
import { SqliteRecords } from "./records.js";
import { migrate, MIGRATIONS } from "./schema.js";

export interface SqliteStoreOptions {
  /** A path, whose directories are made if need be, or `":memory:"`. */
  file: string;
  /** Decides expiry. By default, the system's. */
  clock?: Clock | undefined;
  /** Hears of a watcher that throws. */
  log?: Log | undefined;
}

export interface SqliteStore extends Store, AsyncDisposable {
  readonly sync: SyncStore;
  /** The format of the file, after any migration. */
  readonly schemaVersion: number;
  purge(): Promise<void>;
  /** Harmless to repeat. Later calls fail with `STORE_CLOSED`. */
  close(): Promise<void>;
}

/** Opens a store, creating or migrating it first if need be. */
export async function openSqliteStore(options: SqliteStoreOptions): Promise<SqliteStore> {
  const { file, clock = systemClock, log } = options;
  const connection = new Connection(file);
  try {
    migrate(connection);
  } catch (error) {
    connection.close();
    throw error;
  }

  const commits = new CommitLog(connection, log);
  const sync = new SqliteRecords(connection, commits, clock);
  const close = async (): Promise<void> => {
    commits.stop();
    try {
      connection.checkpoint();
    } finally {
      connection.close();
    }
  };
  return {
    sync,
    schemaVersion: MIGRATIONS.length,
    now: async () => sync.now(),
    get: async (key) => sync.get(key),
    getMany: async (keys) => sync.getMany(keys),
    list: async (request) => sync.list(request),
    count: async (range) => sync.count(range),
    commit: async (checks, writes) => sync.commit(checks, writes),
    purge: async () => connection.purge(),
    watch(prefix, listener) {
      checkRange({ prefix });
      return commits.watch(prefix, listener);
    },
    close,
    [Symbol.asyncDispose]: close,
  };
}
