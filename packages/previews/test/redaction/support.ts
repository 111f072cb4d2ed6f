import { gatherRedaction } from "../../src/fork/redaction/gather.js";
import type { Cell, Column, Table } from "../../src/fork/schema.js";

export type Row = Record<string, Cell>;
export type Source = Table & { data: Row[] };

export const HANDLE = /^[g-z][0-9a-z]{7}$/;

/** Columns are nullable text, unless `columns` says otherwise. */
export function table(
  name: string,
  data: Row[],
  more: Partial<Omit<Table, "columns">> & { columns?: Record<string, Partial<Column>> } = {},
): Source {
  const columns = Object.keys(data[0]).map((column): Column => {
    const given = more.columns?.[column];
    return { name: column, kind: "text", type: given?.kind ?? "text", nullable: true, ...given };
  });
  const keys = { primaryKey: [], uniqueKeys: [], foreignKeys: [] };
  return { name, rows: data.length, ...keys, ...more, columns, data };
}

export const column = (name: string, cells: Cell[]): Row[] => cells.map((v) => ({ [name]: v }));

export const link = (child: string, parent: string, parentColumn: string) => ({
  name: `fk_${child}`,
  columns: [child],
  parent,
  parentColumns: [parentColumn],
});

/** Every row of every table, redacted. */
export async function redact(
  tables: Source[],
  entries: string[],
  { derivedKeys = [] as string[], isDefault = false } = {},
) {
  const reads: string[] = [];
  const redaction = await gatherRedaction(
    { tables },
    { redact: entries, redactIsDefault: isDefault, settings: { derivedKeys } },
    (source, columns) => {
      const { data, name } = source as Source;
      reads.push(`${name}(${columns.join()})`);
      return [{ rows: data.length, get: (row, at) => data[row][columns[at]] }];
    },
  );
  const rows: Record<string, Record<string, string>[]> = {};
  for (const source of tables) {
    rows[source.name] = source.data.map((row) => ({ ...row }) as Record<string, string>);
    for (const { name } of source.columns) {
      const transform = redaction.transformOf(source, name);
      if (transform) {
        for (const row of rows[source.name]) row[name] = transform(row[name]) as string;
      }
    }
  }
  return { rows, reads, redaction, warnings: redaction.warnings };
}

/** What becomes of `cells` in another table, when `secrets` are redacted. */
export async function copies(
  secrets: Cell[],
  cells: Cell[],
  { isKey = false, ...shape }: Partial<Column> & { isKey?: boolean } = {},
) {
  const { rows, reads } = await redact(
    [
      table("people", column("secret", secrets), { columns: { secret: { nullable: false } } }),
      table("other", column("v", cells), { columns: { v: shape }, primaryKey: isKey ? ["v"] : [] }),
    ],
    ["secret"],
  );
  return {
    handles: rows.people.map((row) => row.secret),
    cells: rows.other.map((r) => r.v),
    reads,
  };
}
