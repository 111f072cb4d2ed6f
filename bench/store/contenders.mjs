// Each contender gives `addOne(key)`: read a JSON record, and write it back unless it has changed.
import { join } from "node:path";
import { openSqliteStore } from "@holdfast/store";
import { openPostgresStore } from "@holdfast/store/postgres";
import { DatabaseSync } from "@photostructure/sqlite";
import pg from "pg";
import { findPostgres, launchPostgres } from "../../test-support/postgres-server.mjs";

const FIRST_VALUE = { count: 0, note: "x".repeat(200) };
const DURABLE = {
  fsync: "on",
  full_page_writes: "on",
  autovacuum: "on",
  shared_buffers: "128MB",
};

const next = (value) => ({ ...value, count: value.count + 1 });

function assertWritten(wasWritten) {
  if (!wasWritten) throw new Error("A compare-and-set lost a race that it had to itself.");
}

async function throughStore(store, keys) {
  await store.commit(
    [],
    keys.map((key) => ({ type: "put", key, value: FIRST_VALUE })),
  );
  // A host always has watchers.
  store.watch("jobs/", () => {});
  return async (key) => {
    const { value, version } = await store.get(key);
    const result = await store.commit(
      [{ key, version }],
      [{ type: "put", key, value: next(value) }],
    );
    assertWritten(result.ok);
  };
}

export async function openSqlite(keys, dir) {
  const store = await openSqliteStore({ file: join(dir, "store.db") });
  const database = new DatabaseSync(join(dir, "bare.db"));
  database.exec(`
    PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA fullfsync = ON;
    CREATE TABLE bare (key TEXT PRIMARY KEY, version INTEGER NOT NULL, value TEXT NOT NULL);
    BEGIN`);
  const insert = database.prepare("INSERT INTO bare VALUES (?, 1, ?)");
  for (const key of keys) insert.run(key, JSON.stringify(FIRST_VALUE));
  database.exec("COMMIT");
  const read = database.prepare("SELECT version, value FROM bare WHERE key = ?");
  const write = database.prepare(
    "UPDATE bare SET version = version + 1, value = ? WHERE key = ? AND version = ?",
  );
  return {
    name: "SQLite",
    ours: await throughStore(store, keys),
    async bare(key) {
      const { value, version } = read.get(key);
      assertWritten(write.run(JSON.stringify(next(JSON.parse(value))), key, version).changes === 1);
    },
    async close() {
      database.close();
      await store.close();
    },
  };
}

export async function openPostgres(keys) {
  const bin = findPostgres();
  if (!bin) throw new Error("The store suite needs PostgreSQL's server programs.");
  const server = await launchPostgres(bin, { settings: DURABLE });
  const store = await openPostgresStore({ url: server.url() });
  const pool = new pg.Pool({ connectionString: server.url(), max: 10 });
  await pool.query(
    "CREATE TABLE bare (key text PRIMARY KEY, version bigint NOT NULL, value text NOT NULL)",
  );
  const fill = "INSERT INTO bare SELECT unnest($1::text[]), 1, $2";
  await pool.query(fill, [keys, JSON.stringify(FIRST_VALUE)]);
  const read = "SELECT version, value FROM bare WHERE key = $1";
  const write = "UPDATE bare SET version = version + 1, value = $1 WHERE key = $2 AND version = $3";
  return {
    name: "PostgreSQL",
    ours: await throughStore(store, keys),
    async bare(key) {
      const { rows } = await pool.query({ name: "read", text: read, values: [key] });
      const values = [JSON.stringify(next(JSON.parse(rows[0].value))), key, rows[0].version];
      assertWritten((await pool.query({ name: "write", text: write, values })).rowCount === 1);
    },
    async close() {
      await store.close();
      await pool.on("error", () => {}).end();
      await server.stop();
    },
  };
}
