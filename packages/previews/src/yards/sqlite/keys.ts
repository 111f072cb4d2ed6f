import type { KeyBatch, KeyRequest } from "../../fork/driver.js";
import { createFingerprints, Fingerprinter, type Fingerprints } from "../../fork/fingerprint.js";
import type { Cell } from "../../fork/schema.js";
import { pack, type Packed, unpack, valueOf } from "./cells.js";
import type { SourceColumn } from "./columns.js";
import type { SourceTable } from "./tables.js";

interface Key {
  /** Places in the query's result. */
  readonly parts: readonly number[];
  readonly nullIsValue: boolean;
}

/** Reads each distinct part once, and fingerprints each distinct key once. */
export class KeyReader {
  readonly #values: string[] = [];
  readonly #keys = new Map<string, Key>();
  readonly #requested: readonly Key[];
  readonly #isUtf8: boolean;

  constructor(table: SourceTable, requests: readonly KeyRequest[], isUtf8: boolean) {
    this.#isUtf8 = isUtf8;
    this.#requested = requests.map((request) => {
      const parts = request.columns.map((_, at) => this.#placeOf(partOf(table, request, at)));
      const key = { parts, nullIsValue: request.role === "identity" };
      const name = JSON.stringify(key);
      if (!this.#keys.has(name)) this.#keys.set(name, key);
      return this.#keys.get(name)!;
    });
  }

  /** UTF-8 crosses as bytes, so keys that differ only in invalid bytes stay different. */
  get select(): string {
    const type = this.#isUtf8 ? "BLOB" : "TEXT";
    return this.#values.map((value) => `CAST(json_group_array(${pack(value)}) AS ${type})`).join();
  }

  read(rows: number, arrays: readonly (string | Uint8Array)[]): KeyBatch {
    const columns = arrays.map((array) => {
      const json = typeof array === "string" ? array : Buffer.from(array).toString("latin1");
      return JSON.parse(json) as Packed[];
    });
    const fingerprints = new Map<Key, Fingerprints>();
    for (const key of this.#keys.values()) {
      const parts = key.parts.map((place) => columns[place]!);
      fingerprints.set(key, fingerprint(parts, rows, key.nullIsValue));
    }
    return { rows, keys: this.#requested.map((key) => fingerprints.get(key)!) };
  }

  #placeOf(value: string): number {
    const place = this.#values.indexOf(value);
    return place === -1 ? this.#values.push(value) - 1 : place;
  }
}

export const columnOf = (table: Pick<SourceTable, "columns">, name: string): SourceColumn =>
  table.columns.find((column) => column.name === name)!;

/** SQL for a part of a key, converted as SQLite would to match it with the parent's column. */
function partOf(table: SourceTable, request: KeyRequest, at: number): string {
  const column = columnOf(table, request.columns[at]!);
  let value = valueOf(column);
  if (request.role === "identity") return value;

  // The engine hands back the columns that it was given.
  const parent = columnOf(request.parent as SourceTable, request.foreignKey.parentColumns[at]!);
  if (parent.affinity === "numeric" && column.affinity !== "numeric") {
    // The comparison converts text only if all of it is a number, which CAST alone does not ask.
    const number = `CAST(${value} AS NUMERIC)`;
    value = `iif(${number} = +${value}, ${number}, ${value})`;
  } else if (parent.affinity === "text" && column.affinity !== "text") {
    value = `iif(typeof(${value}) = 'blob', ${value}, CAST(${value} AS TEXT))`;
  }
  if (!parent.collation) return value;
  const fold = parent.collation === "NOCASE" ? "lower" : "rtrim";
  return `iif(typeof(${value}) = 'text', ${fold}(${value}), ${value})`;
}

function fingerprint(parts: readonly Packed[][], rows: number, nullIsValue: boolean): Fingerprints {
  const fingerprints = createFingerprints(rows);
  const fingerprinter = new Fingerprinter();
  for (let row = 0; row < rows; row++) {
    let hasNull = false;
    for (const part of parts) {
      const cell = unpack(part[row]!);
      hasNull ||= cell === null;
      addPart(fingerprinter, cell);
    }
    if (hasNull && !nullIsValue) fingerprinter.writeNull(fingerprints, row);
    else fingerprinter.write(fingerprints, row);
  }
  return fingerprints;
}

/** Equal numbers are one key, whether integer or real. Text, numbers and blobs never are. */
function addPart(fingerprinter: Fingerprinter, cell: Cell): void {
  if (typeof cell === "number" && Number.isSafeInteger(cell)) return fingerprinter.integer(cell);
  if (typeof cell === "string") return fingerprinter.text(cell);
  if (cell === null) return fingerprinter.null();
  if (typeof cell === "object") {
    fingerprinter.text("blob");
    return fingerprinter.bytes(cell);
  }
  fingerprinter.text("number");
  fingerprinter.text(String(Number.isInteger(cell) ? BigInt(cell) : cell));
}
