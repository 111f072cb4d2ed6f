import type { EditableBatch, TableCopy } from "../../fork/driver.js";
import type { ColumnRow } from "./catalog-queries.js";
import { isSearchVector, kindOf } from "./columns.js";
import { readRows, writeRows } from "./copy.js";
import { quote, type Session } from "./session.js";
import type { PostgresSnapshot } from "./snapshot.js";

export async function loadRows(
  snapshot: PostgresSnapshot,
  fork: Session,
  copy: TableCopy,
): Promise<void> {
  const { name } = copy.table;
  const source = snapshot.catalog.tables.get(name)!;
  // The columns to edit come first, so that their places are those that the engine uses.
  const columns = [...new Set([...copy.columns, ...source.columns.keys()])]
    .map((column) => source.columns.get(column)!)
    .filter((column) => !column.generated);

  async function* editedRows(): AsyncGenerator<Buffer> {
    let next = 0;
    for await (const rows of readRows(snapshot.session, {
      doing: `read table "${name}"`,
      select: selectKept(columns.map(valueOf), source.from, copy),
      binary: columns.map((column) => kindOf(column) === "binary"),
    })) {
      const positions = new Uint32Array(rows.rows);
      for (let row = 0; row < rows.rows; row++) {
        while (copy.keep[next] === 0) next++;
        positions[row] = next++;
      }
      const batch: EditableBatch = {
        rows: rows.rows,
        position: (row) => positions[row]!,
        get: (row, column) => rows.get(row, column),
        set: (row, column, value) => rows.set(row, column, value),
      };
      await copy.edit(batch);
      yield rows.encode();
    }
  }

  const list = columns.map((column) => quote(column.name)).join(", ");
  const into = `${source.relation.sql} ${list && `(${list})`}`;
  await writeRows(fork, { doing: `load table "${name}"`, into }, editedRows());
}

function valueOf(column: ColumnRow): string {
  if (!isSearchVector(column)) return quote(column.name);
  const empty = column.typeName === "tsvector" ? "''" : "'{}'";
  return `CASE WHEN ${quote(column.name)} IS NOT NULL THEN ${empty} END`;
}

/** The server skips the other rows, which costs far less than printing and sending them. */
function selectKept(values: readonly string[], from: string, copy: TableCopy): string {
  if (copy.kept === copy.table.rows) return `SELECT ${values.join(", ")} FROM ${from}`;
  // Bit 0 stays unused, since row numbers start at 1.
  const bits = Buffer.alloc((copy.keep.length >>> 3) + 1);
  for (let number = 1; number <= copy.keep.length; number++) {
    bits[number >>> 3]! |= copy.keep[number - 1]! << (number & 7);
  }
  const names = values.map((_, place) => `c${place}`);
  return `SELECT ${names.join(", ")}
    FROM (SELECT ${["row_number() OVER (ROWS CURRENT ROW)", ...values].join(", ")} FROM ${from})
      AS numbered (${["number", ...names].join(", ")})
    WHERE get_bit(decode('${bits.toString("hex")}', 'hex'), number) = 1`;
}
