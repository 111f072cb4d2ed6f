import { type Clock, systemClock } from "@holdfast/registry-core";
import { Connection } from "../sqlite/connection.js";
import { explain } from "../sqlite/errors.js";
import { migrate } from "../sqlite/schema.js";
import type { RawRecord, StoreTransfer } from "./transfer.js";

const COPY = `
  CREATE TEMP TABLE snapshot AS
  SELECT CAST(key AS TEXT) AS name, version, expires_at, value FROM records
  WHERE expires_at IS NULL OR expires_at > ? ORDER BY key`;
const READ_COPY = "SELECT * FROM temp.snapshot ORDER BY rowid";
const INSERT = `
  INSERT INTO records (key, version, expires_at, value) VALUES (CAST(? AS BLOB), ?, ?, ?)`;
const MOVE_COUNTER = `
  INSERT INTO commits (version, keys)
  SELECT max(coalesce(max(version), 0), CAST(? AS INTEGER)) + 1, '[]' FROM commits`;

interface Row {
  name: string;
  version: number;
  expires_at: number | null;
  value: string;
}

export interface SqliteTransferOptions {
  file: string;
  /** Decides expiry. By default, the system's. */
  clock?: Clock | undefined;
}

/** Each call has a connection of its own, so the store may be open in this process or another. */
export function sqliteTransfer({
  file,
  clock = systemClock,
}: SqliteTransferOptions): StoreTransfer {
  return {
    snapshot: () => snapshot(file, clock),
    replace: (records) => replace(file, records),
    close: async () => {},
  };
}

/** Reads a temporary copy: a slow reader of the store would make its log grow, and stall a purge. */
async function* snapshot(file: string, clock: Clock): AsyncGenerator<RawRecord> {
  const connection = new Connection(file);
  try {
    migrate(connection);
    connection.exec("PRAGMA temp_store = FILE");
    connection.attempt(() => connection.statement(COPY).run(clock.now()));
    for (const row of connection.statement(READ_COPY).iterate() as Iterable<Row>) {
      const record = { key: row.name, json: row.value, version: row.version };
      yield row.expires_at === null ? record : { ...record, expiresAt: row.expires_at };
    }
  } finally {
    connection.close();
  }
}

async function replace(file: string, records: AsyncIterable<RawRecord>): Promise<void> {
  const connection = new Connection(file);
  let hasBegun = false;
  try {
    migrate(connection);
    connection.attempt(() => connection.exec("BEGIN IMMEDIATE"));
    hasBegun = true;
    connection.exec("DELETE FROM records");
    let highest = 0;
    for await (const { key, version, expiresAt, json } of records) {
      connection.statement(INSERT).run(key, version, expiresAt ?? null, json);
      highest = Math.max(highest, version);
    }
    connection.statement(MOVE_COUNTER).run(highest);
    connection.exec("COMMIT");
    hasBegun = false;
    connection.checkpoint();
  } catch (error) {
    if (hasBegun) rollBack(connection);
    throw explain(error, connection.file);
  } finally {
    connection.close();
  }
}

/** Closing would not do: the driver keeps the lock until its statements are garbage-collected. */
function rollBack(connection: Connection): void {
  try {
    connection.exec("ROLLBACK");
  } catch {
    // SQLite has rolled back by itself, as it does when the disk is full.
  }
}
