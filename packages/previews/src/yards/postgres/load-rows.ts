import type { EditableBatch, TableCopy } from "../../fork/driver.js";
import type { Cell } from "../../fork/schema.js";
import type { ColumnRow } from "./catalog-queries.js";
import { isSearchVector, kindOf } from "./columns.js";
import { TextRows } from "./copy-text.js";
import { readRows, writeRows } from "./copy.js";
import { quote, type Session } from "./session.js";
import type { PostgresSnapshot } from "./snapshot.js";

/** With `mayLock`, any other session can wait for the table until it is loaded. */
export async function loadRows(
  snapshot: PostgresSnapshot,
  fork: Session,
  copy: TableCopy,
  { mayLock }: { mayLock: boolean },
): Promise<void> {
  const { name } = copy.table;
  const source = snapshot.catalog.tables.get(name)!;
  // The columns to edit come first, so that their places are those that the engine uses.
  const columns = [...new Set([...copy.columns, ...source.columns.keys()])]
    .map((column) => source.columns.get(column)!)
    .filter((column) => !column.generated);

  async function* editedRows(): AsyncGenerator<Buffer> {
    const batch = new KeptRows(copy.keep);
    for await (const rows of readRows(snapshot.session, {
      doing: `read table "${name}"`,
      select: selectKept(columns.map(valueOf), source.from, copy),
      binary: columns.map((column) => kindOf(column) === "binary"),
    })) {
      batch.load(rows);
      await copy.edit(batch);
      yield rows.encode();
    }
  }

  const list = columns.map((column) => quote(column.name)).join(", ");
  const into = `${source.relation.sql} ${list && `(${list})`}`;
  const doing = `load table "${name}"`;
  // A table that is emptied in the same transaction takes its rows frozen, which spares work in
  // every later scan, and under `wal_level = minimal` takes them without logging them.
  const freeze = mayLock && source.relation.kind === "r";
  if (freeze) await fork.query(doing, `BEGIN; TRUNCATE ${source.from}`);
  await writeRows(fork, { doing, into, freeze }, editedRows());
  if (freeze) await fork.query(doing, "COMMIT");
}

/** The batches of one table's kept rows, in turn. */
class KeptRows implements EditableBatch {
  rows = 0;
  private cells = new TextRows([]);
  private positions = new Uint32Array(0);
  private next = 0;
  private readonly keep: Uint8Array;

  constructor(keep: Uint8Array) {
    this.keep = keep;
  }

  load(cells: TextRows): void {
    this.cells = cells;
    this.rows = cells.rows;
    this.positions = new Uint32Array(cells.rows);
    this.next = findKept(this.keep, this.next, this.positions);
  }

  position(row: number): number {
    return this.positions[row]!;
  }

  get(row: number, column: number): Cell {
    return this.cells.get(row, column);
  }

  set(row: number, column: number, value: Cell): void {
    this.cells.set(row, column, value);
  }
}

/** Fills `positions` with those of the kept rows from `next` on, and returns where it stopped. */
function findKept(keep: Uint8Array, next: number, positions: Uint32Array): number {
  for (let row = 0; row < positions.length; row++) {
    while (keep[next] === 0) next++;
    positions[row] = next++;
  }
  return next;
}

function valueOf(column: ColumnRow): string {
  if (!isSearchVector(column)) return quote(column.name);
  const empty = column.typeName === "tsvector" ? "''" : "'{}'";
  return `CASE WHEN ${quote(column.name)} IS NOT NULL THEN ${empty} END`;
}

/** The server skips the other rows, which costs far less than printing and sending them. */
function selectKept(values: readonly string[], from: string, copy: TableCopy): string {
  if (copy.kept === copy.table.rows) return `SELECT ${values.join(", ")} FROM ${from}`;
  const names = values.map((_, place) => `c${place}`);
  return `SELECT ${names.join(", ")}
    FROM (SELECT ${["row_number() OVER (ROWS CURRENT ROW)", ...values].join(", ")} FROM ${from})
      AS numbered (${["number", ...names].join(", ")})
    WHERE get_bit(decode('${bitsOf(copy.keep).toString("hex")}', 'hex'), number) = 1`;
}

/** Bit 0 stays unused, since row numbers start at 1. */
function bitsOf(keep: Uint8Array): Buffer {
  const bits = Buffer.alloc((keep.length >>> 3) + 1);
  for (let number = 1; number <= keep.length; number++) {
    bits[number >>> 3]! |= keep[number - 1]! << (number & 7);
  }
  return bits;
}
