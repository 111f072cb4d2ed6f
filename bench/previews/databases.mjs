import { rmSync } from "node:fs";
import { join } from "node:path";
import { findPostgres, launchPostgres } from "../../test-support/postgres-server.mjs";
import { shell } from "./measure.mjs";
import { shopSql } from "./shop.mjs";

export function openSqlite(dir) {
  return {
    name: "SQLite",
    peerName: "`.dump` into `sqlite3`",
    async createShop(millions) {
      const file = join(dir, `shop${millions}.sqlite`);
      await shell('sqlite3 -bail "$1"', [file], { input: shopSql("sqlite", millions) });
      return file;
    },
    async timeFullCopy(source) {
      const copy = join(dir, "copy.sqlite");
      const { seconds } = await shell('sqlite3 "$1" .dump | sqlite3 -bail "$2"', [source, copy]);
      rmSync(copy);
      return seconds;
    },
    close() {},
  };
}

export async function openPostgres() {
  const bin = findPostgres();
  if (!bin) throw new Error("The previews suite needs PostgreSQL's server programs.");
  const server = await launchPostgres(bin, { settings: { shared_buffers: "128MB" } });
  const PSQL = '"$1/psql" -X -q -v ON_ERROR_STOP=1 -d "$2"';
  const run = (input, database) => shell(PSQL, [bin, server.url(database)], { input });
  return {
    name: "PostgreSQL",
    peerName: "`pg_dump` into `psql`",
    async createShop(millions) {
      const database = `shop${millions}`;
      await run(`CREATE DATABASE ${database}`);
      await run(shopSql("postgres", millions), database);
      return server.url(database);
    },
    async timeFullCopy(source) {
      await run("CREATE DATABASE copy");
      const script = `"$1/pg_dump" -d "$3" | ${PSQL}`;
      const { seconds } = await shell(script, [bin, server.url("copy"), source]);
      await run("DROP DATABASE copy");
      return seconds;
    },
    close: () => server.stop(),
  };
}
