import { setTimeout as sleep } from "node:timers/promises";
import type { Client } from "pg";
import type { Database } from "./database.js";

/** Long enough for a quick restart of the server. */
const SEARCH_MS = 2000;
const RETRY_MS = 50;

// After a restart the process id may be another session's, but that one began later.
const END_SESSION = `
  SELECT pg_terminate_backend(pid) FROM pg_stat_activity
  WHERE pid = $1 AND usename = session_user AND pid <> pg_backend_pid()
    AND backend_start < statement_timestamp() - $2 * interval '1 ms'`;

/**
 * Finds what became of a batch whose connection was cut: the versions of the commits that were
 * made, by their place from 1. Gives `undefined` if the server does not tell in time.
 */
export async function findOutcome(
  database: Database,
  batch: string,
  client: Client,
): Promise<Map<number, number> | undefined> {
  const cutAt = performance.now();
  const text = `SELECT place, version FROM "${database.address.schema}".commits WHERE batch = $1`;

  async function look(): Promise<Map<number, number> | undefined> {
    // While its session lives, the batch could still be applied after the log was read.
    const values = [database.processIdOf(client), performance.now() - cutAt];
    if ((await database.rows({ text: END_SESSION, values })).length > 0) return undefined;
    const rows = await database.rows<{ place: number; version: string }>({ text, values: [batch] });
    return new Map(rows.map(({ place, version }) => [place, Number(version)]));
  }

  async function search(): Promise<Map<number, number> | undefined> {
    while (performance.now() - cutAt < SEARCH_MS) {
      const versions = await look().catch(() => undefined);
      if (versions) return versions;
      await sleep(RETRY_MS);
    }
    return undefined;
  }

  return Promise.race([search(), sleep(SEARCH_MS, undefined, { ref: false })]);
}
