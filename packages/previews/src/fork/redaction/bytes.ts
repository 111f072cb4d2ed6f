/** The bytes from `start` up to `end` are to be replaced by `text`. */
export interface Edit {
  readonly start: number;
  readonly end: number;
  readonly text: string;
}

// Below these lengths, a loop beats a call into the runtime.
const SHORT_TEXT = 24;
const SHORT_COPY = 128;
const encoder = new TextEncoder();

/** One reused buffer, so that looking at a cell allocates nothing. */
export class Scratch {
  bytes: Buffer = Buffer.alloc(4096);

  /** Puts `value` at the start of `bytes`, which it may replace, and returns its length. */
  load(value: string | Uint8Array): number {
    if (typeof value !== "string") {
      this.reserve(value.length);
      this.bytes.set(value);
      return value.length;
    }
    if (value.length < SHORT_TEXT && this.loadAscii(value)) return value.length;
    if (3 * value.length > this.bytes.length) this.reserve(Buffer.byteLength(value));
    return encoder.encodeInto(value, this.bytes).written;
  }

  reserve(length: number): void {
    if (length > this.bytes.length) this.bytes = Buffer.alloc(Math.ceil(1.25 * length));
  }

  private loadAscii(text: string): boolean {
    const bytes = this.bytes;
    let seen = 0;
    for (let at = 0; at < text.length; at++) {
      const code = text.charCodeAt(at);
      bytes[at] = code;
      seen |= code;
    }
    return seen < 0x80;
  }
}

/** `edits` are in order and do not overlap. */
export function applyEdits(
  bytes: Buffer,
  start: number,
  end: number,
  edits: readonly Edit[],
): Buffer {
  let length = end - start;
  for (const edit of edits) length += Buffer.byteLength(edit.text) - (edit.end - edit.start);
  const result = Buffer.allocUnsafe(length);
  let written = 0;
  for (const edit of edits) {
    written = copy(bytes, start, edit.start, result, written);
    written += result.write(edit.text, written);
    start = edit.end;
  }
  copy(bytes, start, end, result, written);
  return result;
}

/** Returns where the copy ends. */
function copy(from: Buffer, start: number, end: number, into: Buffer, at: number): number {
  if (end - start > SHORT_COPY) return at + from.copy(into, at, start, end);
  while (start < end) into[at++] = from[start++]!;
  return at;
}

/** `readInt32BE` without its checks, which cost more than the read. */
export const int32At = (bytes: Buffer, at: number): number =>
  (bytes[at]! << 24) | (bytes[at + 1]! << 16) | (bytes[at + 2]! << 8) | bytes[at + 3]!;

/** For each byte, 1 if it is a character that `pattern` matches. */
export function byteClass(pattern: RegExp): Uint8Array {
  return Uint8Array.from({ length: 256 }, (_, byte) => +pattern.test(String.fromCharCode(byte)));
}

/** Whatever is not in this class delimits the segments of a key. */
export const WORD_BYTES: Uint8Array = byteClass(/[0-9A-Za-z\x80-\xff]/);

/** Where the run of bytes of one class that begins at `at` ends. */
export function endOfRun(kind: Uint8Array, bytes: Buffer, at: number, end: number): number {
  while (at < end && kind[bytes[at]!] === 1) at++;
  return at;
}

export function includesByte(bytes: Buffer, start: number, end: number, byte: number): boolean {
  for (let at = start; at < end; at++) if (bytes[at] === byte) return true;
  return false;
}

/** `array`, or a longer copy of it if `index` is past its end. */
export function withRoomFor<T extends Uint8Array | Int32Array | Uint32Array>(
  array: T,
  index: number,
): T {
  if (index < array.length) return array;
  const longer = new (array.constructor as new (length: number) => T)(2 * index + 2);
  longer.set(array);
  return longer;
}
