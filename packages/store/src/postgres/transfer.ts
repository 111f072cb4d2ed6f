import type { RawRecord, StoreTransfer } from "../backup/transfer.js";
import { type Database, LONG_PATIENCE_MS } from "./database.js";
import { explain } from "./errors.js";
import { LIVE, type Row } from "./reads.js";
import { migrate, takeWriteLock } from "./schema.js";
import { connect, type PostgresStoreOptions } from "./store.js";

const BATCH_ROWS = 500;
const BATCH_CHARACTERS = 4 * 1024 * 1024;
/** A larger value is read by itself, so that a batch of them cannot fill the memory. */
const SMALL_VALUE_BYTES = 32 * 1024;

type SnapshotRow = Omit<Row, "value"> & { value: string | null };

/** Takes all of a store's records out, or puts them all in. It may be in use meanwhile. */
export async function postgresTransfer(options: PostgresStoreOptions): Promise<StoreTransfer> {
  const database = await connect(options);
  try {
    await migrate(database);
  } catch (error) {
    await database.close();
    throw error;
  }
  return {
    snapshot: () => snapshot(database),
    replace: (records) => replace(database, records),
    close: () => database.close(),
  };
}

interface Session extends Disposable {
  run<Result>(text: string, values?: unknown[]): Promise<Result[]>;
}

/** A connection for one transaction. Its end rolls back what was not committed. */
async function openSession(database: Database): Promise<Session> {
  const client = await database.acquire();
  return {
    async run<Result>(text: string, values: unknown[] = []) {
      try {
        return (await database.send(client, { text, values }, LONG_PATIENCE_MS)).rows as Result[];
      } catch (error) {
        throw explain(error, database.address);
      }
    },
    [Symbol.dispose]: () => client.release(true),
  };
}

async function* snapshot(database: Database): AsyncGenerator<RawRecord> {
  const records = `"${database.address.schema}".records`;
  using session = await openSession(database);
  await session.run(`
    BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY;
    SET LOCAL idle_in_transaction_session_timeout = 0;
    DECLARE snapshot NO SCROLL CURSOR FOR
      SELECT convert_from(key, 'UTF8') AS name, version, expires_at,
        CASE WHEN octet_length(value) <= ${SMALL_VALUE_BYTES} THEN value END AS value
      FROM ${records} WHERE ${LIVE} ORDER BY key`);

  async function largeValueOf(key: string): Promise<string> {
    const text = `SELECT value FROM ${records} WHERE key = $1`;
    const [row] = await session.run<Row>(text, [Buffer.from(key)]);
    return (row as Row).value;
  }

  for (;;) {
    const rows = await session.run<SnapshotRow>(`FETCH ${BATCH_ROWS} FROM snapshot`);
    for (const { name: key, version, expires_at: expiresAt, value } of rows) {
      const record = { key, json: value ?? (await largeValueOf(key)), version: Number(version) };
      yield expiresAt === null ? record : { ...record, expiresAt };
    }
    if (rows.length < BATCH_ROWS) return;
  }
}

async function replace(database: Database, records: AsyncIterable<RawRecord>): Promise<void> {
  const { schema } = database.address;
  const insert = `
    INSERT INTO "${schema}".records
    SELECT convert_to(key, 'UTF8'), version, expires_at, value
    FROM unnest($1::text[], $2::bigint[], $3::float8[], $4::text[])
      AS given (key, version, expires_at, value)`;
  using session = await openSession(database);
  await session.run(`
    BEGIN;
    SET LOCAL idle_in_transaction_session_timeout = 0;
    ${takeWriteLock(schema)};
    DELETE FROM "${schema}".records`);
  for await (const batch of batchesOf(records)) {
    const columns = ["key", "version", "expiresAt", "json"] as const;
    await session.run(
      insert,
      columns.map((column) => batch.map((record) => record[column])),
    );
  }
  await session.run(`
    INSERT INTO "${schema}".commits (version, keys)
    SELECT 1 + greatest(0,
      (SELECT max(version) FROM "${schema}".commits),
      (SELECT max(version) FROM "${schema}".records)), '[]';
    COMMIT`);
}

async function* batchesOf(records: AsyncIterable<RawRecord>): AsyncGenerator<RawRecord[]> {
  let batch: RawRecord[] = [];
  let characters = 0;
  for await (const record of records) {
    batch.push(record);
    characters += record.json.length;
    if (batch.length < BATCH_ROWS && characters < BATCH_CHARACTERS) continue;
    yield batch;
    batch = [];
    characters = 0;
  }
  if (batch.length > 0) yield batch;
}
