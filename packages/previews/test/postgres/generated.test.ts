import { expect, test } from "vitest";
import { generateDatabase, ROW_NUMBER } from "../generated/generate.js";
import { expectForkProperties } from "../generated/properties.js";
import { quote, toSql } from "../generated/sql.js";
import { createSource, dump, filesOf, fork, server, useServer, values } from "./support.js";

useServer();

const seeds = Array.from(
  { length: Number(process.env.HOLDFAST_TEST_SEEDS ?? 4) },
  (_, at) => at + 1,
);

test.for(seeds)("PV-43 PV-45 PV-46 PV-49 PV-50 hold for generated schema %i", async (seed) => {
  const database = generateDatabase(seed);
  const source = await createSource(toSql(database, "postgres"));
  const before = await dump(source.url);

  await expectForkProperties(database, async (key, sampleRate) => {
    const { location, target } = await fork(source.url, {
      key,
      sampleRate,
      redact: database.redact,
    });
    const rows: Record<string, unknown[]> = {};
    for (const { name, foreignKeys } of database.tables) {
      const sql = `SELECT ${quote(ROW_NUMBER)} FROM ${quote(name)} ORDER BY 1`;
      rows[name] = await values(location, sql);
      for (const { columns, parent, parentColumns } of foreignKeys) {
        const key = columns.map(quote).join(", ");
        const dangling = `SELECT ${key} FROM ${quote(name)} WHERE (${key}) IS NOT NULL
          EXCEPT SELECT ${parentColumns.map(quote).join(", ")} FROM ${quote(parent)}`;
        expect(await values(location, dangling)).toEqual([]);
      }
    }
    return { rows, bytes: await filesOf(target.name) };
  });

  expect(await dump(source.url)).toBe(before);
  expect(database.secrets.filter((secret) => server.log().includes(secret))).toEqual([]);
});
