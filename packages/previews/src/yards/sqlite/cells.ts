import type { CellBatch } from "../../fork/driver.js";
import type { Cell } from "../../fork/schema.js";
import type { SourceColumn } from "./columns.js";
import { quote } from "./sql.js";
import type { SourceTable } from "./tables.js";

/**
 * Crossing from SQLite to JavaScript costs by the value, so a column of a page crosses as one JSON
 * array. What JSON cannot hold exactly is tagged. This also keeps NUL, where the driver would stop.
 */
export type Packed = string | number | null | [tag: Tag, text: string];
type Tag = "integer" | "real" | "blob" | "jsonb";

const SAFE = Number.MAX_SAFE_INTEGER;

/** SQL for the packed form of the expression `value`. */
export function pack(value: string, blob = `json_array('blob', hex(${value}))`): string {
  return `CASE typeof(${value})
    WHEN 'integer' THEN iif(+${value} BETWEEN ${-SAFE} AND ${SAFE},
      ${value}, json_array('integer', CAST(${value} AS TEXT)))
    WHEN 'text' THEN ${value}
    WHEN 'real' THEN json_array('real', format('%!.20e', ${value}))
    WHEN 'blob' THEN ${blob} END`;
}

export function unpack(packed: Packed): Cell {
  if (packed === null || typeof packed !== "object") return packed;
  const [tag, text] = packed;
  if (tag === "integer") return BigInt(text);
  if (tag === "real") return Number(text.replace("Inf", "Infinity"));
  return tag === "blob" ? Buffer.from(text, "hex") : text;
}

/** SQL for a column's value. Text that a JSON function generated would else be packed as JSON. */
export function valueOf({ name, generated }: SourceColumn): string {
  const value = `t.${quote(name)}`;
  return generated ? `iif(typeof(${value}) = 'text', ${value} || '', ${value})` : value;
}

/** SQL for the arrays of a `PackedBatch`. JSONB is shown as JSON, so that it can be redacted. */
export function packColumns(table: SourceTable, columns: readonly SourceColumn[]): string {
  const keys = [table.primaryKey, ...table.foreignKeys.map((key) => key.columns)].flat();
  const arrays = columns.map((column) => {
    const value = valueOf(column);
    if (keys.includes(column.name)) return pack(value);
    // A short blob, or one in a key, may be valid JSONB by chance.
    const isJsonb = `length(${value}) >= 8 AND json_valid(${value}, 8)
      AND json_type(${value}) IN ('object', 'array')`;
    const asJson = `json_array('jsonb', json(${value}) || '')`;
    return pack(value, `iif(${isJsonb}, ${asJson}, json_array('blob', hex(${value})))`);
  });
  return arrays.map((array) => `json_group_array(${array})`).join(", ");
}

export class PackedBatch implements CellBatch {
  readonly rows: number;
  protected readonly columns: readonly Packed[][];

  constructor(rows: number, arrays: readonly string[]) {
    this.rows = rows;
    this.columns = arrays.map((array) => JSON.parse(array) as Packed[]);
  }

  get(row: number, column: number): Cell {
    return unpack(this.columns[column]![row]!);
  }
}
