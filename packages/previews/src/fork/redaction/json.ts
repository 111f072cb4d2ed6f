import { byteClass, endOfRun } from "./bytes.js";
import { Obstacle } from "./errors.js";

/** Levels of objects and arrays, counting on through JSON that is held in a JSON string. */
export const DEEPEST_JSON = 1000;

export const QUOTE = 0x22;
export const BACKSLASH = 0x5c;
export const COMMA = 0x2c;
export const COLON = 0x3a;
export const OPEN_OBJECT = 0x7b;
export const CLOSE_OBJECT = 0x7d;
export const OPEN_ARRAY = 0x5b;
export const CLOSE_ARRAY = 0x5d;

export const SPACE_BYTES: Uint8Array = byteClass(/[ \t\r\n]/);
/** Spaces, and the bytes of a byte order mark. */
const LEADING_BYTES = byteClass(/[ \t\r\n\xef\xbb\xbf]/);
/** Numbers, `true`, `false` and `null`, and the `NaN` that some programs write. */
const LITERAL_BYTES = byteClass(/[0-9A-Za-z+.-]/);
const NUMBER_STARTS = byteClass(/[0-9-]/);

const MALFORMED = -1;

/** Whether text of no declared type is worth reading as JSON. */
export function looksLikeJson(bytes: Buffer, start: number, end: number): boolean {
  const at = endOfRun(LEADING_BYTES, bytes, start, end);
  if (at === end) return false;
  return bytes[at] === OPEN_OBJECT || bytes[at] === OPEN_ARRAY || bytes[at] === QUOTE;
}

/** The same question, answered for most cells without reading them. */
export function mayBeJson(value: string | Uint8Array): boolean {
  const first = typeof value === "string" ? value.charCodeAt(0) : value[0]!;
  if (first === OPEN_OBJECT || first === OPEN_ARRAY || first === QUOTE) return true;
  return first === 0xfeff || (first < 256 && LEADING_BYTES[first] === 1);
}

const ESCAPE = /\\(?:u([0-9a-fA-F]{4})|(.))/gs;
const ESCAPED: Record<string, string> = { b: "\b", f: "\f", n: "\n", r: "\r", t: "\t" };

/** What stands between a string's quotes, as text. */
export function unescaped(bytes: Buffer, start: number, end: number): string {
  const text = bytes.toString("utf8", start, end);
  try {
    return JSON.parse(`"${text}"`) as string;
  } catch {
    // A raw line break or an unknown escape must not hide a value.
    return text.replace(ESCAPE, (_, hex: string | undefined, other: string) =>
      hex ? String.fromCharCode(parseInt(hex, 16)) : (ESCAPED[other] ?? other),
    );
  }
}

/**
 * Walks JSON text and reports places, not values, so what is left alone keeps its very bytes:
 * big numbers, member order, repeated names and spacing. Places of strings are without the quotes.
 */
export abstract class JsonWalk {
  private escaped = false;

  constructor(
    protected readonly bytes: Buffer,
    private readonly end: number,
    protected depth: number,
  ) {}

  protected abstract isRedacted(start: number, end: number, escaped: boolean): boolean;
  /** `inside`: within the value of a redacted member. Not called for that member's own name. */
  protected abstract onName(start: number, end: number, escaped: boolean, inside: boolean): void;
  protected abstract onString(start: number, end: number, escaped: boolean, inside: boolean): void;
  protected abstract onNumber(start: number, end: number, inside: boolean): void;
  /** The outermost redacted members, each with one comma, so that the rest stays JSON. */
  protected abstract onRedacted(start: number, end: number): void;

  /** Reads one value, or several as in JSON Lines. False if it had to stop before the end. */
  walk(start: number, inside: boolean): boolean {
    let at = endOfRun(LEADING_BYTES, this.bytes, start, this.end);
    while (at < this.end) {
      at = this.value(at, inside);
      if (at === MALFORMED) return false;
      at = this.skipSpace(at);
    }
    return true;
  }

  private byteAt(at: number): number | undefined {
    return at < this.end ? this.bytes[at] : undefined;
  }

  private skipSpace(at: number): number {
    return endOfRun(SPACE_BYTES, this.bytes, at, this.end);
  }

  private value(at: number, inside: boolean): number {
    const first = this.byteAt(at);
    if (first === OPEN_OBJECT || first === OPEN_ARRAY) {
      if (++this.depth > DEEPEST_JSON) {
        throw new Obstacle(
          `it holds JSON that is nested more than ${DEEPEST_JSON} levels deep`,
          "Flatten or remove that value.",
        );
      }
      const after = first === OPEN_OBJECT ? this.object(at, inside) : this.array(at, inside);
      this.depth--;
      return after;
    }
    if (first === QUOTE) {
      const close = this.closingQuote(at);
      // A string that is cut off still holds its value, or most of it.
      this.onString(at + 1, close === MALFORMED ? this.end : close, this.escaped, inside);
      return close === MALFORMED ? MALFORMED : close + 1;
    }
    const after = endOfRun(LITERAL_BYTES, this.bytes, at, this.end);
    if (after === at) return MALFORMED;
    if (NUMBER_STARTS[first!] === 1) this.onNumber(at, after, inside);
    return after;
  }

  private closingQuote(open: number): number {
    const { bytes, end } = this;
    this.escaped = false;
    for (let at = open + 1; at < end; at++) {
      const byte = bytes[at];
      if (byte === QUOTE) return at;
      if (byte === BACKSLASH) {
        this.escaped = true;
        at++;
      }
    }
    return MALFORMED;
  }

  private array(open: number, inside: boolean): number {
    let at = this.skipSpace(open + 1);
    while (this.byteAt(at) !== CLOSE_ARRAY) {
      const after = this.value(at, inside);
      if (after === MALFORMED) return MALFORMED;
      at = this.nextItem(after, CLOSE_ARRAY);
      if (at === MALFORMED) return MALFORMED;
    }
    return at + 1;
  }

  private object(open: number, inside: boolean): number {
    let at = this.skipSpace(open + 1);
    let previousEnd = at;
    let anyKept = false;
    while (this.byteAt(at) !== CLOSE_OBJECT) {
      const close = this.byteAt(at) === QUOTE ? this.closingQuote(at) : MALFORMED;
      if (close === MALFORMED) return MALFORMED;
      const colon = this.skipSpace(close + 1);
      if (this.byteAt(colon) !== COLON) return MALFORMED;

      const { escaped } = this;
      const redacted = this.isRedacted(at + 1, close, escaped);
      if (!redacted) this.onName(at + 1, close, escaped, inside);
      const after = this.value(this.skipSpace(colon + 1), inside || redacted);
      const next = after === MALFORMED ? MALFORMED : this.nextItem(after, CLOSE_OBJECT);
      if (next === MALFORMED) return MALFORMED;

      if (redacted && !inside) this.onRedacted(anyKept ? previousEnd : at, anyKept ? after : next);
      anyKept ||= !redacted;
      previousEnd = after;
      at = next;
    }
    return at + 1;
  }

  /** Where the next item or the `closer` is. */
  private nextItem(after: number, closer: number): number {
    const at = this.skipSpace(after);
    if (this.byteAt(at) === COMMA) return this.skipSpace(at + 1);
    return this.byteAt(at) === closer ? at : MALFORMED;
  }
}
