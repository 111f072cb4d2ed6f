export type Value = string | number | null;

export interface GeneratedColumn {
  name: string;
  type: "integer" | "text" | "json";
  notNull: boolean;
}

export interface GeneratedTable {
  name: string;
  columns: GeneratedColumn[];
  primaryKey: string[];
  uniqueKeys: string[][];
  foreignKeys: { columns: string[]; parent: string; parentColumns: string[] }[];
  rows: Record<string, Value>[];
}

export interface GeneratedDatabase {
  tables: GeneratedTable[];
  redact: string[];
  /** Every value of a redacted field. Each has 8 characters or more. */
  secrets: string[];
}

/** Every table has this column. It numbers the rows, is in no key and is never redacted. */
export const ROW_NUMBER = "row number";

const TABLE_NAMES = ["users", "Order", 'say "hi"', "größe", "注文", "it's", "a b", "select"];
const KEY_SHAPES = ["integer", "email", "derived", "composite", "unique", "none"] as const;
const REDACTED_COLUMN = "émail";
const REDACTED_MEMBER = "phone";

/** A database with no dangling reference, for any SQL dialect. One seed gives one database. */
export function generateDatabase(seed: number): GeneratedDatabase {
  const random = new Random(seed);
  const secrets: string[] = [];
  const secret = (text: string) => secrets[secrets.push(text) - 1];

  const names = random.shuffled(TABLE_NAMES).slice(0, 2 + random.below(5));
  const tables = names.map((name) => emptyTable(name, random.pick([3, 20, 60, 120])));
  for (const [index, table] of tables.entries()) {
    const email = (row: number) => secret(`${random.pick(["ann", "Zoë"])}.${row}@t${index}.test`);
    addKeys(
      table,
      index === 0 ? random.pick(["email", "integer"]) : random.pick(KEY_SHAPES),
      email,
    );
    if (index === 0 || random.chance(0.5)) {
      addColumn(table, { name: "profile", type: "json" }, (row) => {
        const phone = secret(`+47 55${index}-${1000 + row}`);
        return JSON.stringify({ plan: row % 3, contacts: [{ [REDACTED_MEMBER]: phone }] });
      });
    }
  }

  const parents = tables.filter((table) => keysOf(table).length > 0);
  for (const table of tables) {
    // Any parent will do, so self-references and overlapping cycles are common.
    for (let count = random.below(4); count > 0; count--) {
      addForeignKey(table, random.pick(parents), random.chance(0.5), random);
    }
  }
  if (random.chance(0.5)) tables.push(linkTable(parents, random));
  for (const table of tables) addCopies(table, secrets, random);

  return { tables, redact: [REDACTED_COLUMN, REDACTED_MEMBER], secrets };
}

function emptyTable(name: string, size: number): GeneratedTable {
  const rows = Array.from({ length: size }, () => ({}));
  const table = { name, columns: [], primaryKey: [], uniqueKeys: [], foreignKeys: [], rows };
  addColumn(table, { name: ROW_NUMBER, type: "integer", notNull: true }, (row) => row);
  return table;
}

function addColumn(
  table: GeneratedTable,
  column: Omit<GeneratedColumn, "notNull"> & { notNull?: boolean },
  valueOf: (row: number) => Value,
) {
  table.columns.push({ notNull: false, ...column });
  table.rows.forEach((row, index) => (row[column.name] = valueOf(index)));
  return column.name;
}

function addKeys(
  table: GeneratedTable,
  shape: (typeof KEY_SHAPES)[number],
  email: (row: number) => string,
) {
  const key = (name: string, type: "integer" | "text", valueOf: (row: number) => Value) =>
    addColumn(table, { name, type, notNull: true }, valueOf);
  const isKey = shape === "email" || shape === "unique";
  addColumn(table, { name: REDACTED_COLUMN, type: "text", notNull: isKey }, email);

  if (shape === "email") table.primaryKey = [REDACTED_COLUMN];
  if (shape === "unique") table.uniqueKeys = [[REDACTED_COLUMN]];
  if (shape === "integer") {
    table.primaryKey = [key("id", "integer", (row) => 3 * row + 1)];
    table.uniqueKeys = [[key("Code", "text", (row) => `c-${row}`)]];
  }
  if (shape === "derived") {
    table.primaryKey = [key("path", "text", (row) => `user/${table.rows[row][REDACTED_COLUMN]}`)];
  }
  if (shape === "composite") {
    table.primaryKey = [
      key("group", "integer", (row) => row % 4),
      key('the "key"', "text", (row) => `k${Math.floor(row / 4)}`),
    ];
  }
}

function keysOf(table: GeneratedTable) {
  return [table.primaryKey, ...table.uniqueKeys].filter((key) => key.length > 0);
}

function addForeignKey(
  table: GeneratedTable,
  parent: GeneratedTable,
  notNull: boolean,
  random: Random,
) {
  const parentColumns = random.pick(keysOf(parent));
  const targets = table.rows.map(() => random.pick(parent.rows));
  const columns = parentColumns.map((parentColumn, part) => {
    const { type } = parent.columns.find(({ name }) => name === parentColumn)!;
    const name = `ref ${table.foreignKeys.length}_${part}`;
    return addColumn(table, { name, type, notNull }, (row) =>
      notNull || random.chance(0.7) ? targets[row][parentColumn] : null,
    );
  });
  table.foreignKeys.push({ columns, parent: parent.name, parentColumns });
}

/** Its primary key is made of two foreign keys. */
function linkTable(parents: GeneratedTable[], random: Random) {
  const table = emptyTable("links", 80);
  addForeignKey(table, random.pick(parents), true, random);
  addForeignKey(table, random.pick(parents), true, random);
  table.primaryKey = table.foreignKeys.flatMap((key) => key.columns);
  const keyOf = (row: Record<string, Value>) => JSON.stringify(table.primaryKey.map((c) => row[c]));
  table.rows = [...new Map(table.rows.map((row) => [keyOf(row), row])).values()];
  return table;
}

function addCopies(table: GeneratedTable, secrets: string[], random: Random) {
  addColumn(table, { name: "note", type: "text" }, () =>
    random.pick([null, "nothing here", `write to ${random.pick(secrets)}, today`]),
  );
  if (random.chance(0.5)) return;
  addColumn(table, { name: "données", type: "json" }, () =>
    JSON.stringify({ [random.pick(secrets)]: true, seen: [{ by: random.pick(secrets) }] }),
  );
}

class Random {
  #state: number;

  constructor(seed: number) {
    this.#state = Math.imul(seed + 1, 0x9e3779b1);
  }

  /** A linear congruential step. Its low bits are poor, so the result comes from the high ones. */
  below(limit: number) {
    this.#state = (Math.imul(this.#state, 1664525) + 1013904223) >>> 0;
    return Math.floor((this.#state / 2 ** 32) * limit);
  }

  chance(share: number) {
    return this.below(1000) < share * 1000;
  }

  pick<T>(items: readonly T[]): T {
    return items[this.below(items.length)];
  }

  shuffled<T>(items: readonly T[]): T[] {
    const left = [...items];
    return items.map(() => left.splice(this.below(left.length), 1)[0]);
  }
}
