import type { SourceColumn } from "./columns.js";
import { inSource, quote } from "./sql.js";
import type { KeyPart, SourceTable } from "./tables.js";
import type { Connection } from "./thread.js";

const MOST_ROWS = 8192;
const MOST_CELLS = 32_768;
const MOST_BYTES = 1024 * 1024;
const SMALLEST_ROWID = -(2n ** 63n);
const LARGEST_ROWID = 2n ** 63n - 1n;

const KEYS = "temp.holdfast_keys";
const LAST_KEY = "temp.holdfast_last_key";

/** SQL that reaches a table's rows, as `t`, by an integer: their *address*. */
export interface RowAccess {
  readonly from: string;
  readonly address: string;
}

/** The rows with addresses from `first` to `last`. Query them before asking for the next page. */
export interface Page {
  readonly first: bigint;
  readonly last: bigint;
  readonly rows: number;
}

export function accessOf({ name, layout }: SourceTable): RowAccess {
  const table = `${inSource(name)} AS t`;
  if (layout.by === "rowid") {
    return { from: `${table} NOT INDEXED`, address: `t.${quote(layout.rowid)}` };
  }
  if (layout.by === "shadow") {
    const match = `t.${quote(layout.rowid)} = a.rowid`;
    const from = `${inSource(layout.shadow)} AS a CROSS JOIN ${table} ON ${match}`;
    return { from, address: "a.rowid" };
  }
  const match = layout.key.map((part, at) => compare(part, "=", `+a.k${at}`)).join(" AND ");
  return { from: `${KEYS} AS a CROSS JOIN ${table} ON ${match}`, address: "a.rowid" };
}

/** Cuts a table into pages whose `columns` are small enough to hold at once. */
export async function* pagesOf(
  connection: Connection,
  table: SourceTable,
  columns: readonly SourceColumn[],
): AsyncIterable<Page> {
  const { layout } = table;
  if (table.rows === 0) return;
  if (layout.by !== "key") return yield* rangesOf(connection, accessOf(table), columns);

  // With no rowid, a run of keys at a time is numbered in a table in memory.
  const keyColumns = layout.key.map((_, at) => `k${at}`).join(", ");
  for (const name of [KEYS, LAST_KEY]) {
    await connection.run(`DROP TABLE IF EXISTS ${name}`, `CREATE TABLE ${name} (${keyColumns})`);
  }
  await connection.run(listKeys(table.name, layout.key, [], 0));
  for (let listed = MOST_ROWS; ; listed += MOST_ROWS) {
    yield* rangesOf(connection, accessOf(table), columns);
    if (listed >= table.rows) return;
    await connection.run(...listNextKeys(table.name, layout.key));
  }
}

async function* rangesOf(
  connection: Connection,
  { from, address }: RowAccess,
  columns: readonly SourceColumn[],
): AsyncIterable<Page> {
  // `octet_length` needs only a row's header, so a large value is measured without being read.
  const sizes = columns.filter((column) => column.flexible).map(({ name }) => `t.${quote(name)}`);
  const inner = sizes.map((value, at) => `, octet_length(${value}) AS size${at}`).join("");
  const outer = sizes.map((_, at) => `, total(size${at})`).join("");
  const measure = `SELECT count(*), CAST(max(address) AS TEXT) ${outer} FROM (
    SELECT ${address} AS address ${inner} FROM ${from} WHERE ${address} >= ? ORDER BY 1 LIMIT ?)`;

  const mostRows = Math.min(MOST_ROWS, Math.ceil(MOST_CELLS / columns.length));
  let limit = mostRows;
  for (let first = SMALLEST_ROWID; first <= LARGEST_ROWID;) {
    type Measures = [rows: number, last: string, ...bytes: number[]];
    const [rows, last, ...totals] = await connection.row<Measures>(measure, first, limit);
    if (rows === 0) return;
    const bytes = totals.reduce((sum, total) => sum + total, 0);
    limit = Math.min(mostRows, Math.ceil((rows * MOST_BYTES) / (bytes + 1)));
    if (bytes > 2 * MOST_BYTES && limit < rows) continue;

    yield { first, last: BigInt(last), rows };
    first = BigInt(last) + 1n;
  }
}

/**
 * The keys after (a, b) are those with the same a and a later b, then those with a later a.
 * One comparison of row values would do only if every part ran in the same direction.
 */
function listNextKeys(table: string, key: readonly KeyPart[]): string[] {
  const last = (at: number): string => `(SELECT +k${at} FROM ${LAST_KEY})`;
  const runs = key.map((part, at) => {
    const same = key.slice(0, at).map((earlier, index) => compare(earlier, "=", last(index)));
    const later = compare(part, part.descending ? "<" : ">", last(at));
    return listKeys(table, key, [...same, later], at);
  });
  return [
    `DELETE FROM ${LAST_KEY}`,
    `INSERT INTO ${LAST_KEY} SELECT * FROM ${KEYS} ORDER BY rowid DESC LIMIT 1`,
    `DELETE FROM ${KEYS}`,
    ...runs.reverse(),
  ];
}

function listKeys(
  table: string,
  key: readonly KeyPart[],
  conditions: readonly string[],
  fixedParts: number,
): string {
  const order = key.slice(fixedParts).map(({ column, collation, descending }) => {
    return `t.${quote(column)} COLLATE ${quote(collation)} ${descending ? "DESC" : "ASC"}`;
  });
  return `INSERT INTO ${KEYS}
    SELECT ${key.map(({ column }) => `t.${quote(column)}`).join(", ")} FROM ${inSource(table)} AS t
    WHERE ${["1", ...conditions].join(" AND ")} ORDER BY ${order.join(", ")}
    LIMIT ${MOST_ROWS} - (SELECT count(*) FROM ${KEYS})`;
}

const compare = ({ column, collation }: KeyPart, operator: string, value: string): string =>
  `t.${quote(column)} ${operator} ${value} COLLATE ${quote(collation)}`;
