import { dirname } from "node:path";
import pg from "pg";
import type { TestContext } from "vitest";
import { findPostgres, launchPostgres } from "./postgres-server.mjs";
import { needProgram } from "./programs.js";

export interface PostgresOptions {
  /** Server settings, over the quick ones. */
  settings?: Record<string, string>;
  /** Where the server's directory is made. */
  parentDir?: string;
}

export type Postgres = Awaited<ReturnType<typeof startPostgres>>;

/** A PostgreSQL server for one test, or a file: `server ??= await startPostgres(context)`. Stop it. */
export async function startPostgres(
  context: Pick<TestContext, "skip">,
  options: PostgresOptions = {},
) {
  const bin = findPostgres() ?? dirname(needProgram(context, "initdb", "postgresql"));
  const server = await launchPostgres(bin, options);
  let databases = 0;
  return {
    ...server,
    /** Makes a database, runs `sql` in it, and gives its URL. */
    async createDatabase(sql = ""): Promise<string> {
      const name = `db_${++databases}`;
      await query(server.url(), `CREATE DATABASE ${name}`);
      await query(server.url(name), sql);
      return server.url(name);
    },
  };
}

/** Runs SQL on a connection of its own, and gives the rows of the last statement. */
export async function query(url: string, sql: string, values?: unknown[]) {
  const client = new pg.Client(url);
  await client.connect();
  try {
    return [await client.query(sql, values)].flat().at(-1)!.rows;
  } finally {
    await client.end();
  }
}
