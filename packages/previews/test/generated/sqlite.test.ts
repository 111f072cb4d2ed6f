import { readdirSync, readFileSync } from "node:fs";
import { dirname } from "node:path";
import { expect, test } from "vitest";
import { createSource, fork } from "../sqlite/helpers.js";
import { generateDatabase, ROW_NUMBER } from "./generate.js";
import { expectForkProperties } from "./properties.js";
import { quote, toSql } from "./sql.js";

const SEEDS = Array.from({ length: Number(process.env.HOLDFAST_TEST_SEEDS ?? 12) }, (_, at) => at);

test.for(SEEDS)(
  "PV-43, PV-45, PV-46, PV-49: generated SQLite database %i forks soundly",
  async (seed) => {
    const database = generateDatabase(seed);
    const source = createSource(toSql(database, "sqlite"));
    const before = readFileSync(source);
    expect(database.secrets.filter((secret) => !before.includes(secret))).toEqual([]);

    const { low, whole } = await expectForkProperties(database, async (key, sampleRate) => {
      const made = await fork(source, { key, sampleRate, redact: database.redact });
      expect(readdirSync(made.directory)).toHaveLength(1);
      const rows = database.tables.map(({ name }) => [
        name,
        made.column(`SELECT ${quote(ROW_NUMBER)} FROM ${quote(name)} ORDER BY 1`),
      ]);
      return { rows: Object.fromEntries(rows), bytes: readFileSync(made.location) };
    });

    expect(low.rows).not.toEqual(whole.rows);
    expect(readFileSync(source).equals(before)).toBe(true);
    expect(readdirSync(dirname(source))).toEqual(["source.db"]);
  },
);
