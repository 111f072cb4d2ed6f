import type { EditableBatch, TableCopy } from "../../fork/driver.js";
import type { Cell } from "../../fork/schema.js";
import { packColumns, PackedBatch } from "./cells.js";
import { columnOf } from "./keys.js";
import { accessOf, type Page, pagesOf } from "./pages.js";
import { inFork, quote } from "./sql.js";
import type { SourceTable } from "./tables.js";
import type { Connection } from "./thread.js";

const UNCHANGED = "false";

interface KeptRows {
  readonly positions: readonly number[];
  readonly addresses: readonly string[];
}

/**
 * SQLite moves the rows itself, with `INSERT ... SELECT`. It is sent only their addresses and the
 * cells that changed, so every other value is copied exactly, and a replaced one is never written.
 */
export async function copyRows(
  fork: Connection,
  table: SourceTable,
  copy: TableCopy,
): Promise<void> {
  const connection = fork.about("table", table.name);
  const { from, address } = accessOf(table);
  const columns = copy.columns.map((name) => columnOf(table, name));
  const listed = `FROM jsonb_each(?) AS listed CROSS JOIN ${from} WHERE ${address} = listed.value`;
  const read = `SELECT ${packColumns(table, columns)} ${listed}`;

  let start = 0;
  for await (const page of pagesOf(connection, table, columns)) {
    const keep = copy.keep.subarray(start, start + page.rows);
    if (keep.includes(1)) {
      const kept = await findKept(connection, table, page, keep, start);
      const addresses = `[${kept.addresses.join()}]`;
      const arrays = columns.length > 0 ? await connection.row<string[]>(read, addresses) : [];
      const batch = new EditedBatch(kept, arrays);
      await copy.edit(batch);

      const edited = batch.editedColumns().map((column) => copy.columns[column]!);
      const insert = `${insertion(table, edited)} ${listed}`;
      if (edited.length === 0) await connection.query(insert, addresses);
      else await connection.query(`${insert} ->> 0`, batch.patches());
    }
    start += page.rows;
  }
}

async function findKept(
  connection: Connection,
  table: SourceTable,
  { first, last }: Page,
  keep: Uint8Array,
  start: number,
): Promise<KeptRows> {
  const { from, address } = accessOf(table);
  const [list] = await connection.row<[string]>(
    `SELECT group_concat(${address}) FROM ${from} WHERE ${address} BETWEEN ? AND ?`,
    first,
    last,
  );
  // As text, since a rowid has 64 bits.
  const all = list.split(",");
  const positions: number[] = [];
  const addresses: string[] = [];
  for (let row = keep.indexOf(1); row !== -1; row = keep.indexOf(1, row + 1)) {
    positions.push(start + row);
    addresses.push(all[row]!);
  }
  return { positions, addresses };
}

/** `OR FAIL` overrides a table's `ON CONFLICT`, which would lose rows in silence. */
function insertion({ name, columns, layout }: SourceTable, edited: readonly string[]): string {
  const names = columns.filter(({ generated }) => !generated).map((column) => column.name);
  if (layout.by === "rowid" && layout.implicit) names.push(layout.rowid);
  const values = names.map((column) => {
    const original = `t.${quote(column)}`;
    return edited.includes(column) ? patched(original, edited.indexOf(column) + 1) : original;
  });
  return `INSERT OR FAIL INTO ${inFork(name)} (${names.map(quote).join()}) SELECT ${values.join()}`;
}

/** Reads what `patchOf` wrote. */
function patched(original: string, place: number): string {
  return `CASE json_type(listed.value, '$[${place}]')
    WHEN 'null' THEN NULL
    WHEN '${UNCHANGED}' THEN ${original}
    WHEN 'array' THEN unhex(listed.value ->> '$[${place}][0]')
    WHEN 'object' THEN jsonb(listed.value ->> '$[${place}].jsonb')
    ELSE listed.value ->> '$[${place}]' END`;
}

function patchOf(value: Cell, wasJsonb: boolean): string {
  if (typeof value === "bigint") return String(value);
  if (value instanceof Uint8Array) return `["${Buffer.from(value).toString("hex")}"]`;
  const staysJsonb = wasJsonb && typeof value === "string" && /^[[{]/.test(value);
  return JSON.stringify(staysJsonb ? { jsonb: value } : value);
}

class EditedBatch extends PackedBatch implements EditableBatch {
  readonly #kept: KeptRows;
  /** By column, then by row. */
  readonly #patches = new Map<number, string[]>();

  constructor(kept: KeptRows, arrays: readonly string[]) {
    super(kept.positions.length, arrays);
    this.#kept = kept;
  }

  position(row: number): number {
    return this.#kept.positions[row]!;
  }

  set(row: number, column: number, value: Cell): void {
    let patches = this.#patches.get(column);
    if (!patches) {
      patches = this.#kept.positions.map(() => UNCHANGED);
      this.#patches.set(column, patches);
    }
    const original = this.columns[column]![row];
    patches[row] = patchOf(value, Array.isArray(original) && original[0] === "jsonb");
  }

  editedColumns(): number[] {
    return [...this.#patches.keys()].sort((a, b) => a - b);
  }

  /** JSON, with an array for each row: its address, then a patch for each edited column. */
  patches(): string {
    const columns = this.editedColumns().map((column) => this.#patches.get(column)!);
    const rows = this.#kept.addresses.map(
      (address, row) => `[${address},${columns.map((patches) => patches[row]).join()}]`,
    );
    return `[${rows.join()}]`;
  }
}
