import { HoldfastError } from "@holdfast/registry-core";
import { type Database, LONG_PATIENCE_MS } from "./database.js";
import { NOW } from "./reads.js";
import { takeWriteLock } from "./schema.js";

/** Writes the table of records anew from its live rows. */
export async function purge(database: Database): Promise<void> {
  const { schema, label } = database.address;
  const records = `"${schema}".records`;
  const run = (text: string): Promise<{ file?: number }[]> =>
    database.rows({ text }, LONG_PATIENCE_MS);
  const fileNumber = async (): Promise<number | undefined> =>
    (await run(`SELECT pg_relation_filenode('${records}') AS file`))[0]?.file;

  const before = await fileNumber();
  await run(`${takeWriteLock(schema)}; DELETE FROM ${records} WHERE expires_at <= ${NOW}`);
  await run(`VACUUM FULL ${records}`);
  // VACUUM skips a table that is not the user's own, with no more than a warning.
  if ((await fileNumber()) === before) {
    throw new HoldfastError("STORE_UNWRITABLE", `The store ${label} could not be purged.`, {
      remedy: `Connect as the user that owns ${records}.`,
    });
  }
}
