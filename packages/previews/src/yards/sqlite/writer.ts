import type { ForkWriter, TableCopy } from "../../fork/driver.js";
import type { Schema } from "../../fork/schema.js";
import type { SchemaObject } from "./catalog.js";
import { copyRows } from "./copy.js";
import { checkForeignKeys } from "./foreign-keys.js";
import { completeSchema, createTables } from "./objects.js";
import type { SqliteSnapshot } from "./snapshot.js";
import { inFork, inSource, quote } from "./sql.js";
import type { Connection } from "./thread.js";

export async function createWriter(
  connection: Connection,
  snapshot: SqliteSnapshot,
  objects: readonly SchemaObject[],
): Promise<ForkWriter> {
  await createTables(connection, objects);
  await copySearchSettings(connection, objects);
  return {
    copy: (copy: TableCopy) => copyRows(connection, snapshot.sourceOf(copy.table), copy),
    finish: (schema: Schema) => finish(connection, objects, schema),
  };
}

async function finish(
  connection: Connection,
  objects: readonly SchemaObject[],
  schema: Schema,
): Promise<void> {
  await copyCounters(connection);
  for (const pragma of ["user_version", "application_id"]) {
    const [value] = await connection.row<[number]>(`PRAGMA source.${pragma}`);
    await connection.run(`PRAGMA main.${pragma} = ${value}`);
  }
  const wasAnalyzed = await hasTable(connection, "source", "sqlite_stat1");
  const [journalMode] = await connection.row<[string]>("PRAGMA source.journal_mode");

  // The source is let go early. A large sort may now spill to a file: it sees only the fork's rows.
  await connection.run("COMMIT", "DETACH source", "PRAGMA temp_store = FILE", "BEGIN");
  await completeSchema(connection, objects);
  await checkForeignKeys(connection, schema);
  if (wasAnalyzed) await connection.run("ANALYZE main");
  await connection.run("COMMIT");
  if (journalMode === "wal") await connection.run("PRAGMA journal_mode = WAL");
}

/** The load has raised each AUTOINCREMENT counter to its table's largest id (PV-52). */
async function copyCounters(connection: Connection): Promise<void> {
  if (!(await hasTable(connection, "main", "sqlite_sequence"))) return;
  await connection.run(
    `UPDATE main.sqlite_sequence AS fork SET seq = max(fork.seq, original.seq)
     FROM source.sqlite_sequence AS original WHERE original.name = fork.name`,
    `INSERT INTO main.sqlite_sequence SELECT name, seq FROM source.sqlite_sequence
     WHERE name NOT IN (SELECT name FROM main.sqlite_sequence)`,
  );
}

/** Such as `rank` and `secure-delete`, which FTS5 keeps outside its `CREATE` statement. */
async function copySearchSettings(
  connection: Connection,
  objects: readonly SchemaObject[],
): Promise<void> {
  for (const { name, virtual } of objects) {
    if (virtual?.module !== "fts5") continue;
    await connection.about("full-text index", name).run(
      `INSERT INTO ${inFork(name)} (${quote(name)}, rank)
       SELECT k, v FROM ${inSource(`${name}_config`)} WHERE k <> 'version'`,
    );
  }
}

async function hasTable(connection: Connection, schema: string, name: string): Promise<boolean> {
  const found = await connection.query(
    `SELECT 1 FROM ${schema}.sqlite_schema WHERE name = ?`,
    name,
  );
  return found.length > 0;
}
