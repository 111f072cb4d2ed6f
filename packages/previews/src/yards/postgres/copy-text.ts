import type { CellBatch } from "../../fork/driver.js";
import type { Fingerprinter } from "../../fork/fingerprint.js";
import type { Cell } from "../../fork/schema.js";

const TAB = 9;
const NEWLINE = 10;
const BACKSLASH = 92;
const CAPITAL_N = 78;
/** The `\\x` before the digits of binary data. */
const HEX_PREFIX = 3;
const UNESCAPED: Record<string, string> = { b: "\b", f: "\f", n: "\n", r: "\r", t: "\t", v: "\v" };
const ESCAPED: Record<string, string> = { "\\": "\\\\", "\n": "\\n", "\r": "\\r", "\t": "\\t" };

/** Regroups a stream of COPY's text format so that each piece ends with a row. */
export async function* wholeRows(chunks: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
  let partial: Buffer[] = [];
  for await (const chunk of chunks) {
    const end = chunk.lastIndexOf(NEWLINE) + 1;
    if (end > 0) {
      const rows = chunk.subarray(0, end);
      yield partial.length === 0 ? rows : Buffer.concat([...partial, rows]);
      partial = [];
    }
    if (end < chunk.length) partial.push(chunk.subarray(end));
  }
}

/** Rows in COPY's text format, decoded only where they are read. One object serves a whole scan. */
export class TextRows implements CellBatch {
  rows = 0;
  private bytes: Buffer = Buffer.alloc(0);
  /** Where each cell starts, and then the end. One separator follows every cell. */
  private starts = new Int32Array(1);
  private changes = new Map<number, Cell>();
  private readonly binary: readonly boolean[];
  private readonly width: number;

  /** `binary` tells, for each column, whether it is a bytea. */
  constructor(binary: readonly boolean[]) {
    this.binary = binary;
    // A row of no columns is an empty line, like a row of one empty cell.
    this.width = Math.max(binary.length, 1);
  }

  load(bytes: Buffer): void {
    let starts = this.starts;
    let cells = 0;
    for (let at = 0; at < bytes.length; at++) {
      const byte = bytes[at];
      if (byte !== TAB && byte !== NEWLINE) continue;
      if (++cells === starts.length) {
        const larger = new Int32Array(2 * cells);
        larger.set(starts);
        starts = larger;
      }
      starts[cells] = at + 1;
    }
    this.bytes = bytes;
    this.starts = starts;
    this.rows = cells / this.width;
    this.changes = new Map();
  }

  get(row: number, column: number): Cell {
    const cell = row * this.width + column;
    if (this.changes.size > 0 && this.changes.has(cell)) return this.changes.get(cell)!;
    const start = this.starts[cell]!;
    const end = this.starts[cell + 1]! - 1;
    if (this.isNull(start)) return null;
    if (this.binary[column]) {
      return Buffer.from(this.bytes.toString("latin1", start + HEX_PREFIX, end), "hex");
    }
    const text = this.bytes.toString("utf8", start, end);
    if (!text.includes("\\")) return text;
    return text.replace(/\\(.)/g, (_, letter: string) => UNESCAPED[letter] ?? letter);
  }

  set(row: number, column: number, value: Cell): void {
    this.changes.set(row * this.width + column, value);
  }

  /** Adds the cell to a fingerprint, or returns false for a null. */
  addTo(fingerprinter: Fingerprinter, row: number, column: number): boolean {
    const cell = row * this.width + column;
    const start = this.starts[cell]!;
    if (this.isNull(start)) return false;
    fingerprinter.bytes(this.bytes, start, this.starts[cell + 1]! - 1);
    return true;
  }

  /** The rows as they came, but for the cells that were set. */
  encode(): Buffer {
    if (this.changes.size === 0) return this.bytes;
    const cells = Int32Array.from(this.changes.keys()).toSorted();
    const texts = Array.from(cells, (cell) =>
      encodeCell(this.changes.get(cell)!, this.binary[cell % this.width]!),
    );
    const added = texts.reduce((sum, text) => sum + Buffer.byteLength(text), 0);
    const output = Buffer.allocUnsafe(this.bytes.length + added);
    let read = 0;
    let written = 0;
    cells.forEach((cell, index) => {
      written += this.bytes.copy(output, written, read, this.starts[cell]);
      written += output.write(texts[index]!, written);
      read = this.starts[cell + 1]! - 1;
    });
    written += this.bytes.copy(output, written, read);
    return output.subarray(0, written);
  }

  private isNull(start: number): boolean {
    return this.bytes[start] === BACKSLASH && this.bytes[start + 1] === CAPITAL_N;
  }
}

function encodeCell(value: Cell, binary: boolean): string {
  if (value === null) return "\\N";
  if (value instanceof Uint8Array) return `\\\\x${Buffer.from(value).toString("hex")}`;
  if (binary) return encodeCell(Buffer.from(String(value)), true);
  return String(value).replace(/[\\\n\r\t]/g, (character) => ESCAPED[character]!);
}
