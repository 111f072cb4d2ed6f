import { HoldfastError, type Log, type Store } from "@holdfast/registry-core";
import { checkRange } from "../input.js";
import { addressOf } from "./address.js";
import { Commits } from "./commits.js";
import { type Database, openDatabase } from "./database.js";
import { Feed } from "./feed.js";
import { purge } from "./purge.js";
import { Reads } from "./reads.js";
import { migrate, MIGRATIONS } from "./schema.js";

export interface PostgresStoreOptions {
  /** `postgres://user:password@host:5432/database`, with any parameters that `pg` knows. */
  url: string;
  /** Where the store's tables are. By default, `holdfast`. */
  schema?: string | undefined;
  /** The size of the pool, 10 by default. One more connection commits and listens. */
  maxConnections?: number | undefined;
  /** How long the server may be silent before it counts as unavailable. By default, 5,000. */
  timeoutMs?: number | undefined;
  /** Hears of a watcher that throws, and of the start and the end of an outage. */
  log?: Log | undefined;
}

export interface PostgresStore extends Store, AsyncDisposable {
  /** The format of the schema, after any migration. */
  readonly schemaVersion: number;
  purge(): Promise<void>;
  /** Harmless to repeat. Later calls fail with `STORE_CLOSED`. */
  close(): Promise<void>;
}

const databases = new WeakMap<Store, Database>();

/** The connections of a store that `openPostgresStore` gave. */
export function databaseOf(store: Store): Database | undefined {
  return databases.get(store);
}

/** Opens a store, creating or migrating its schema first if need be. */
export async function openPostgresStore(options: PostgresStoreOptions): Promise<PostgresStore> {
  const database = await connect(options);
  const feed = new Feed(database, options.log);
  const reads = new Reads(database, feed.line);
  const commits = new Commits(database, feed);
  const close = async (): Promise<void> => {
    feed.stop();
    await commits.idle();
    await feed.line.close();
    await database.close();
  };
  try {
    await migrate(database);
    await feed.start();
  } catch (error) {
    await close();
    throw error;
  }

  const store: PostgresStore = {
    schemaVersion: MIGRATIONS.length,
    now: () => reads.now(),
    get: (key) => reads.get(key),
    getMany: (keys) => reads.getMany(keys),
    list: (request) => reads.list(request),
    count: (range) => reads.count(range),
    commit: (checks, writes) => commits.commit(checks, writes),
    purge: () => purge(database),
    watch(prefix, listener) {
      checkRange({ prefix });
      database.assertOpen();
      return feed.watch(prefix, listener);
    },
    close,
    [Symbol.asyncDispose]: close,
  };
  databases.set(store, database);
  return store;
}

export async function connect(options: PostgresStoreOptions): Promise<Database> {
  const { url, schema = "holdfast", maxConnections = 10, timeoutMs = 5000 } = options;
  checkCounts({ maxConnections, timeoutMs });
  return openDatabase({ address: addressOf(url, schema), maxConnections, timeoutMs });
}

function checkCounts(counts: Record<string, number>): void {
  for (const [field, count] of Object.entries(counts)) {
    if (Number.isSafeInteger(count) && count >= 1) continue;
    const problem = `The store's ${field} must be a whole number, 1 or more.`;
    throw new HoldfastError("STORE_INVALID_INPUT", problem, { field });
  }
}
