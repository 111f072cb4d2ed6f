import fc from "fast-check";
import { expect, test } from "vitest";

import { createDraw } from "../../src/fork/draw.js";
import { planSample } from "../../src/fork/plan.js";
import type { ForeignKey } from "../../src/fork/schema.js";
import type { ForkSettings } from "../../src/fork/types.js";
import { fingerprintsOf, fork, type MemoryTable, type Row, table } from "./memory-database.js";

const KEY = "acme/payments#482";
const RUNS = { seed: 8, numRuns: 250 };
const PARENT_KEYS = [["id"], ["code"], ["tenant", "code"]];
const LINK_COLUMNS = ["a", "b", "c", "code"];

interface Case {
  tables: MemoryTable[];
  settings: ForkSettings;
  sampleRate: number;
}

/** Links go anywhere, share columns, and may themselves be what other links point at. */
const cases: fc.Arbitrary<Case> = fc.gen().map((gen) => {
  const below = (count: number) => gen(fc.nat, { max: count - 1 });
  const chance = (share: number) => below(100) < 100 * share;
  const sizes = Array.from({ length: 1 + below(5) }, () => [0, 3, 12, 55, 70][below(5)]!);
  let state = below(2 ** 30) + 1;
  const random = (count: number) => (state = (state * 48271) % 2147483647) % count;

  const tables = sizes.map((size, at) => {
    const nullable = new Set(["tenant", ...LINK_COLUMNS].filter(() => chance(0.5)));
    const foreignKeys = LINK_COLUMNS.filter(() => chance(0.4)).map((column): ForeignKey => {
      const parentColumns = PARENT_KEYS[below(3)]!;
      const columns = parentColumns.length === 2 ? ["tenant", column] : [column];
      const parent = `t${below(sizes.length)}`;
      return { name: column, columns, parent, parentColumns, matchFull: chance(0.2) };
    });
    const strays = below(3);
    const data = Array.from({ length: size }, (_, id) => {
      const row: Row = { id, tenant: id % 2, code: id, a: id, b: id, c: id };
      for (const { name, parent } of foreignKeys.filter((key) => key.name !== "code")) {
        const target = random(sizes[Number(parent.slice(1))]! + strays + 1) - 1;
        row[name] = target < 0 ? 0 : target - (target % 2) + (id % 2);
      }
      const whole = foreignKeys.filter((key) => key.matchFull).flatMap((key) => key.columns);
      for (const name of nullable) if (!whole.includes(name) && random(8) === 0) row[name] = null;
      return row;
    });
    const columns = ["tenant", ...LINK_COLUMNS].map(
      (name) => name + (nullable.has(name) ? "?" : ""),
    );
    const primaryKey = chance(0.8) ? ["id"] : [];
    return table(`t${at}`, `id ${columns.join(" ")}`, data, { foreignKeys, primaryKey });
  });
  const exclude = tables.map(({ name }) => name).filter(() => chance(0.12));
  const keepAll = tables.map(({ name }) => name).filter((name) => !exclude.includes(name));
  const settings = { exclude, keepAll: keepAll.filter(() => chance(0.12)) };
  return { tables, settings, sampleRate: [0.05, 0.25, 0.6, 1][below(4)]! };
});

const nullParts = (row: Row, key: ForeignKey) => key.columns.filter((name) => row[name] === null);
const parentIn = (rows: Row[], row: Row, key: ForeignKey) =>
  rows.find((parent) =>
    key.columns.every((name, at) => row[name] === parent[key.parentColumns[at]!]),
  );

/** The rules as they read: whole passes over all rows, until a pass changes nothing. */
function naiveFork({ tables, settings, sampleRate }: Case) {
  const plan = planSample({ tables }, settings);
  const plannedOf = (name: string) => plan.tables.find((planned) => planned.table.name === name)!;
  const sourceOf = (name: string) =>
    settings.exclude!.includes(name) ? [] : tables.find((entry) => entry.name === name)!.data;

  function isDrawn(name: string, row: Row): boolean {
    const {
      mode,
      owner,
      table: { primaryKey, columns },
    } = plannedOf(name);
    if (mode === "keepAll" || sampleRate === 1) return true;
    if (owner) {
      const parent = parentIn(sourceOf(owner.key.parent), row, owner.key);
      return parent !== undefined && isDrawn(owner.key.parent, parent);
    }
    const identity = primaryKey.length > 0 ? primaryKey : columns.map((column) => column.name);
    return createDraw(KEY, name, sampleRate)(fingerprintsOf([row], identity, true), 0);
  }

  const all = tables.flatMap(({ name }) => sourceOf(name).map((row) => ({ name, row })));
  const mended = new Map(all.map(({ row }) => [row, { ...row }]));
  const dropped = new Set<Row>();
  const surviving = (name: string) =>
    sourceOf(name).flatMap((row) => (dropped.has(row) ? [] : [mended.get(row)!]));
  const snapshot = () => JSON.stringify([dropped.size, [...mended.values()]]);
  for (let before = ""; before !== (before = snapshot());) {
    for (const { name, row } of all) {
      for (const { key, clearable } of plannedOf(name).links) {
        if (nullParts(row, key).length > 0) continue;
        const halfNull = key.matchFull && nullParts(mended.get(row)!, key).length > 0;
        if (!halfNull && parentIn(surviving(key.parent), row, key)) continue;
        if (clearable.length === 0) dropped.add(row);
        for (const column of clearable) mended.get(row)![column] = null;
      }
    }
  }

  const drawn = new Set(all.filter(({ name, row }) => isDrawn(name, row)).map(({ row }) => row));
  const kept = new Set([...drawn].filter((row) => !dropped.has(row)));
  for (let before = -1; before !== (before = kept.size);) {
    for (const { name, row } of all.filter((entry) => kept.has(entry.row))) {
      for (const { key } of plannedOf(name).links) {
        if (nullParts(mended.get(row)!, key).length > 0) continue;
        kept.add(parentIn(sourceOf(key.parent), row, key)!);
      }
    }
  }

  return tables.map(({ name }) => {
    const count = (holds: (row: Row) => boolean) => sourceOf(name).filter(holds).length;
    return {
      rows: sourceOf(name).flatMap((row) => (kept.has(row) ? [mended.get(row)!] : [])),
      drawn: count((row) => drawn.has(row)),
      added: count((row) => kept.has(row) && !drawn.has(row)),
      dropped: count((row) => drawn.has(row) && !kept.has(row)),
    };
  });
}

const forkOf = ({ tables, settings, sampleRate }: Case) =>
  fork(tables, { key: KEY, settings, sampleRate });

test("PV-47 PV-48 PV-49 PV-50 PV-54 the fork and its counts are those of a naive model", async () => {
  const seen = { owned: 0, added: 0, dropped: 0, nulled: 0 };
  const property = fc.asyncProperty(cases, async (given) => {
    const { rows, tables } = await forkOf(given);
    const actual = tables.map(({ table: name, drawn, added, dropped }) => {
      return { rows: rows[name], drawn, added, dropped };
    });
    expect(actual).toEqual(naiveFork(given));
    if (tables.some(({ mode }) => mode === "owned")) seen.owned++;
    for (const count of ["added", "dropped", "nulled"] as const) {
      if (tables.some((entry) => entry[count] > 0)) seen[count]++;
    }
  });
  await fc.assert(property, RUNS);
  for (const times of Object.values(seen)) expect(times).toBeGreaterThan(10);
}, 60_000);

test("PV-49 PV-50 no reference dangles, and no null is put where none may be", async () => {
  const property = fc.asyncProperty(cases, async (given) => {
    const { rows } = await forkOf(given);
    for (const { name, foreignKeys, columns } of given.tables) {
      const isValid = (row: Row, key: ForeignKey) => {
        const nulls = nullParts(row, key).length;
        if (nulls === 0) return parentIn(rows[key.parent]!, row, key) !== undefined;
        return !key.matchFull || nulls === key.columns.length;
      };
      const invalid = rows[name]!.filter(
        (row) =>
          foreignKeys.some((key) => !isValid(row, key)) ||
          columns.some((column) => !column.nullable && row[column.name] === null),
      );
      expect(invalid).toEqual([]);
    }
  });
  await fc.assert(property, RUNS);
}, 60_000);

test("PV-46 a higher rate keeps a superset, and the order of rows does not matter", async () => {
  const property = fc.asyncProperty(cases, async (given) => {
    const reversed = given.tables.map((entry) => ({ ...entry, data: entry.data.toReversed() }));
    const lower = await forkOf({ ...given, sampleRate: given.sampleRate / 2 });
    const higher = await forkOf(given);
    const again = await forkOf({ ...given, tables: reversed.toReversed() });
    for (const { name } of given.tables) {
      expect(higher.rows[name]).toEqual(expect.arrayContaining(lower.rows[name]!));
      expect(again.rows[name]!.toReversed()).toEqual(higher.rows[name]);
    }
  });
  await fc.assert(property, { ...RUNS, numRuns: 80 });
}, 60_000);
