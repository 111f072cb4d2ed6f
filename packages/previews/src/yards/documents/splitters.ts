import {
  BACKSLASH,
  CLOSE_ARRAY,
  CLOSE_OBJECT,
  COMMA,
  OPEN_ARRAY,
  OPEN_OBJECT,
  QUOTE,
  SPACE_BYTES,
} from "../../fork/redaction/json.js";
import { type Entry, LARGEST_DOCUMENT } from "./collection.js";
import { corrupt, tooLarge } from "./errors.js";

const NEWLINE = 0x0a;
const OPEN = Buffer.from("{");
const CLOSE = Buffer.from("}");

export const atLine = (path: string, line: number): string =>
  `The document at line ${line} of ${path}`;

/** Cuts a file's chunks into documents. An entry's `place` is the line on which it begins. */
export abstract class Splitter {
  protected line = 1;
  private entries: Entry[] = [];
  private pending: Buffer[] = [];
  private pendingBytes = 0;
  private pendingLine = 1;

  constructor(protected readonly path: string) {}

  protected abstract split(chunk: Buffer): void;
  protected abstract finish(): void;

  /** The documents that `chunk` completes; without one, those that the file's end does. */
  take(chunk?: Buffer): Entry[] {
    this.entries = [];
    if (chunk) this.split(chunk);
    else this.finish();
    return this.entries;
  }

  protected hold(part: Buffer): void {
    this.pending.push(part);
    this.pendingBytes += part.length;
    if (this.pendingBytes > LARGEST_DOCUMENT) throw tooLarge(atLine(this.path, this.pendingLine));
  }

  /** Ends the document being held, and says whether there was more than space. */
  protected cut(isMember: boolean = false): boolean {
    const bytes = this.pending.length === 1 ? this.pending[0]! : Buffer.concat(this.pending);
    let place = this.pendingLine;
    this.pending = [];
    this.pendingBytes = 0;
    this.pendingLine = this.line;

    let start = 0;
    let end = bytes.length;
    while (start < end && SPACE_BYTES[bytes[start]!]) if (bytes[start++] === NEWLINE) place++;
    while (start < end && SPACE_BYTES[bytes[end - 1]!]) end--;
    if (start === end) return false;
    const json = bytes.subarray(start, end);
    this.entries.push({ json: isMember ? Buffer.concat([OPEN, json, CLOSE]) : json, place });
    return true;
  }
}

export class LineSplitter extends Splitter {
  protected split(chunk: Buffer): void {
    let start = 0;
    for (let end; (end = chunk.indexOf(NEWLINE, start)) !== -1; start = end + 1) {
      this.hold(chunk.subarray(start, end));
      this.line++;
      this.cut();
    }
    this.hold(chunk.subarray(start));
  }

  protected finish(): void {
    this.cut();
  }
}

/** Cuts one object into its members, or one array into its items. */
export class ItemSplitter extends Splitter {
  isObject = false;
  private state: "before" | "within" | "after" = "before";
  private depth = 0;
  private inString = false;
  private escaping = false;

  protected split(chunk: Buffer): void {
    let start = 0;
    for (let at = 0; at < chunk.length; at++) {
      const byte = chunk[at]!;
      if (this.inString) {
        at = this.skipString(chunk, at);
      } else if (byte === NEWLINE) {
        this.line++;
      } else if (this.state !== "within") {
        if (!SPACE_BYTES[byte]) this.begin(byte);
        start = at + 1;
      } else if (this.endsItem(byte)) {
        this.hold(chunk.subarray(start, at));
        this.endItem(byte);
        start = at + 1;
      }
    }
    if (this.state === "within") this.hold(chunk.subarray(start));
  }

  protected finish(): void {
    if (this.state === "before") throw corrupt(this.path, "is empty");
    if (this.state === "within") throw corrupt(this.path, "ends in the middle of its JSON");
  }

  /** Returns the place of the closing quote, or the chunk's end. */
  private skipString(chunk: Buffer, at: number): number {
    if (this.escaping) at++;
    while (at < chunk.length && chunk[at] !== QUOTE) at += chunk[at] === BACKSLASH ? 2 : 1;
    this.inString = at >= chunk.length;
    this.escaping = at > chunk.length;
    return at;
  }

  private begin(byte: number): void {
    if (this.state === "after") {
      const remedy = "If it has one document a line, name it .jsonl.";
      throw corrupt(`Line ${this.line} of ${this.path}`, "comes after the end of the JSON", remedy);
    }
    if (byte !== OPEN_OBJECT && byte !== OPEN_ARRAY) {
      throw corrupt(this.path, "holds neither a JSON object nor an array");
    }
    this.isObject = byte === OPEN_OBJECT;
    this.state = "within";
    this.cut();
  }

  private endsItem(byte: number): boolean {
    if (byte === QUOTE) this.inString = true;
    else if (byte === OPEN_OBJECT || byte === OPEN_ARRAY) this.depth++;
    else if (byte === CLOSE_OBJECT || byte === CLOSE_ARRAY) return this.depth-- === 0;
    return byte === COMMA && this.depth === 0;
  }

  private endItem(byte: number): void {
    const hasItem = this.cut(this.isObject);
    const isSound =
      byte === COMMA ? hasItem : byte === (this.isObject ? CLOSE_OBJECT : CLOSE_ARRAY);
    if (!isSound) throw corrupt(atLine(this.path, this.line), "is not valid JSON");
    if (byte !== COMMA) this.state = "after";
  }
}
