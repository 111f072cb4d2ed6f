import type { PoolClient } from "pg";
import { type Database, LONG_PATIENCE_MS } from "./database.js";
import { explain, notAStore, notUtf8, tooNew } from "./errors.js";
import { format1 } from "./format-1.js";

/** Step N turns format N into format N + 1. Add steps at the end, and never edit one. */
export const MIGRATIONS: readonly ((schema: string) => string)[] = [format1];

/** The lock that every commit holds: "Hold" in ASCII, and the schema. */
export function takeWriteLock(schema: string): string {
  return `SELECT pg_advisory_xact_lock(1215261796, hashtext('${schema}'))`;
}

interface Survey {
  encoding: string;
  has_schema: boolean;
  tables: string[];
}

const SURVEY = `
  SELECT current_setting('server_encoding') AS encoding,
    EXISTS (SELECT FROM pg_namespace WHERE nspname = $1) AS has_schema,
    ARRAY (SELECT tablename::text FROM pg_tables WHERE schemaname = $1) AS tables`;

/** Brings a store, or an empty schema, to the newest format. Any other is left untouched. */
export async function migrate(database: Database, migrations = MIGRATIONS): Promise<void> {
  const { schema } = database.address;
  const client = await database.acquire();
  const run = (text: string): Promise<unknown> => database.send(client, { text }, LONG_PATIENCE_MS);
  try {
    if ((await formatOf(database, client, migrations.length)) !== migrations.length) {
      await run(`BEGIN; SET LOCAL lock_timeout = 0; ${takeWriteLock(schema)}`);
      // Read again under the lock: another replica may have been first.
      const format = await formatOf(database, client, migrations.length);
      await run(
        [
          format === undefined ? `CREATE SCHEMA "${schema}"` : "",
          ...migrations.slice(format).map((step) => step(schema)),
          `UPDATE "${schema}".holdfast_store SET format = ${migrations.length}`,
          "COMMIT",
        ].join(";\n"),
      );
    }
    client.release();
  } catch (error) {
    client.release(true);
    throw explain(error, database.address);
  }
}

/** 0 for an empty schema, and `undefined` if there is none. */
async function formatOf(
  database: Database,
  client: PoolClient,
  newest: number,
): Promise<number | undefined> {
  const { address } = database;
  const surveyed = await database.send(client, { text: SURVEY, values: [address.schema] });
  const { encoding, has_schema: hasSchema, tables } = surveyed.rows[0] as Survey;
  if (encoding !== "UTF8") throw notUtf8(address, encoding);
  if (tables.length === 0) return hasSchema ? 0 : undefined;
  if (!tables.includes("holdfast_store")) throw notAStore(address);

  const text = `SELECT format FROM "${address.schema}".holdfast_store`;
  const { format } = (await database.send(client, { text })).rows[0] as { format: number };
  if (format > newest) throw tooNew(address, format, newest);
  return format;
}
