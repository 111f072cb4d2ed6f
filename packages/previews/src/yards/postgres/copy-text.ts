import { isAscii } from "node:buffer";
import type { CellBatch } from "../../fork/driver.js";
import type { Fingerprinter } from "../../fork/fingerprint.js";
import { byteClass, withRoomFor } from "../../fork/redaction/bytes.js";
import type { Cell } from "../../fork/schema.js";

const TAB = 9;
const NEWLINE = 10;
const BACKSLASH = 92;
const CAPITAL_N = 78;
/** The `\\x` before the digits of binary data. */
const HEX_PREFIX = 3;
const UNESCAPED: Record<string, string> = { b: "\b", f: "\f", n: "\n", r: "\r", t: "\t", v: "\v" };
const ESCAPED: Record<string, string> = { "\\": "\\\\", "\n": "\\n", "\r": "\\r", "\t": "\\t" };

/** The server sends 8 kB at a time, too little to be worth a pass through the engine. */
const BATCH_BYTES = 96 * 1024;
/** Only a very long row makes a batch larger than this. */
const MOST_DECODED_AT_ONCE = 1024 * 1024;
/** Room for the starts of cells is made once for this many bytes. */
const STRETCH = 16 * 1024;
/** Below this, a loop moves bytes sooner than a call does. */
const SHORT = 128;
const SEPARATORS = byteClass(/[\t\n]/);

/** Regroups a stream of COPY's text format into batches that each end with a row. */
export async function* wholeRows(chunks: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
  let held: Buffer[] = [];
  let length = 0;
  for await (const chunk of chunks) {
    length += chunk.length;
    const end = length < BATCH_BYTES ? 0 : chunk.lastIndexOf(NEWLINE) + 1;
    if (end === 0) {
      held.push(chunk);
      continue;
    }
    yield Buffer.concat([...held, chunk.subarray(0, end)]);
    held = [chunk.subarray(end)];
    length = chunk.length - end;
  }
  if (length > 0) yield Buffer.concat(held);
}

/** Rows in COPY's text format, decoded only where they are read. One object serves a whole scan. */
export class TextRows implements CellBatch {
  rows = 0;
  private bytes: Buffer = Buffer.alloc(0);
  /** Where each cell starts, and then the end. One separator follows every cell. */
  private starts = new Int32Array(1);
  /** All of `bytes`, once a cell is read; false if they are not ASCII, or too many. */
  private ascii: string | false | undefined;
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
    let cells = 0;
    for (let from = 0; from < bytes.length; from += STRETCH) {
      this.starts = withRoomFor(this.starts, cells + STRETCH);
      cells = markCells(bytes, from, Math.min(from + STRETCH, bytes.length), this.starts, cells);
    }
    this.bytes = bytes;
    this.ascii = undefined;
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
    const text = this.textAt(start, end);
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
    // Encoded in one call. No encoded cell holds a tab.
    const changed = Buffer.from(`${this.encodeCells(cells).join("\t")}\t`);
    const output = Buffer.allocUnsafe(this.bytes.length + changed.length);
    return output.subarray(0, this.splice(cells, changed, output));
  }

  private encodeCells(cells: Int32Array): string[] {
    const { changes, binary, width } = this;
    return Array.from(cells, (cell) => encodeCell(changes.get(cell)!, binary[cell % width]!));
  }

  /** Writes the rows with the `changed` texts in the place of `cells`, and returns the length. */
  private splice(cells: Int32Array, changed: Buffer, output: Buffer): number {
    const { bytes, starts } = this;
    let read = 0;
    let taken = 0;
    let written = 0;
    for (let index = 0; index <= cells.length; index++) {
      const end = index < cells.length ? starts[cells[index]!]! : bytes.length;
      if (end - read > SHORT) {
        output.set(bytes.subarray(read, end), written);
        written += end - read;
      } else {
        while (read < end) output[written++] = bytes[read++]!;
      }
      if (index === cells.length) break;
      while (changed[taken] !== TAB) output[written++] = changed[taken++]!;
      taken++;
      read = starts[cells[index]! + 1]! - 1;
    }
    return written;
  }

  /** A slice of a string costs far less than a call to the decoder. */
  private textAt(start: number, end: number): string {
    const { bytes } = this;
    this.ascii ??=
      bytes.length <= MOST_DECODED_AT_ONCE && isAscii(bytes) && bytes.toString("latin1");
    return this.ascii ? this.ascii.slice(start, end) : bytes.toString("utf8", start, end);
  }

  private isNull(start: number): boolean {
    return this.bytes[start] === BACKSLASH && this.bytes[start + 1] === CAPITAL_N;
  }
}

/** Notes where cells start, four bytes at a time, and returns their new count. */
function markCells(
  bytes: Buffer,
  from: number,
  to: number,
  starts: Int32Array,
  cells: number,
): number {
  const words = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
  for (let word = from; word < to; word += 4) {
    if (word + 4 <= to && !mayHoldSeparator(words.getInt32(word, true))) continue;
    for (let at = word; at < word + 4 && at < to; at++) {
      // Written for every byte and kept for a separator: a branch would often be mispredicted.
      starts[cells + 1] = at + 1;
      cells += SEPARATORS[bytes[at]!]!;
    }
  }
  return cells;
}

/** Whether any of the four bytes is below 11, as a tab and a newline are. */
const mayHoldSeparator = (word: number): boolean =>
  ((word - 0x0b0b0b0b) & ~word & 0x80808080) !== 0;

function encodeCell(value: Cell, binary: boolean): string {
  if (value === null) return "\\N";
  if (value instanceof Uint8Array) return `\\\\x${Buffer.from(value).toString("hex")}`;
  if (binary) return encodeCell(Buffer.from(String(value)), true);
  const text = String(value);
  if (!/[\\\n\r\t]/.test(text)) return text;
  return text.replace(/[\\\n\r\t]/g, (character) => ESCAPED[character]!);
}
