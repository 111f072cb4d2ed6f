/** Two words a row: `[2 * row]` and `[2 * row + 1]`. Both are 0 for a null key, and only then. */
export type Fingerprints = Int32Array;

export const createFingerprints = (rows: number): Fingerprints => new Int32Array(2 * rows);

const FIRST_SEED = 0x243f6a88;
const SECOND_SEED = 0x13198a2e;
const FIRST_FACTOR = 0x2c1b3c6d;
const SECOND_FACTOR = 0x297a2d39;
const NULL_PART = -1;
const INTEGER_PART = -2;
const WORD = 2 ** 32;

/** One-to-one, and every bit of the input moves every bit of the result. */
export function scramble(word: number): number {
  word = Math.imul(word ^ (word >>> 16), 0x21f0aaad);
  word = Math.imul(word ^ (word >>> 15), 0x735a2d97);
  return word ^ (word >>> 15);
}

/**
 * Makes 64-bit fingerprints of keys without allocating: add each part, then `write`.
 * Not cryptographic. Samples depend on it, so a change gives every key another sample.
 */
export class Fingerprinter {
  private first = FIRST_SEED;
  private second = SECOND_SEED;

  bytes(bytes: Uint8Array, start: number = 0, end: number = bytes.length): void {
    for (let at = start; at < end; at++) this.add(bytes[at]!);
    this.add(~(end - start) - 2);
  }

  /** For ASCII, the same as `bytes`. */
  text(text: string): void {
    for (let at = 0; at < text.length; at++) this.add(text.charCodeAt(at));
    this.add(~text.length - 2);
  }

  /** A safe integer. It differs from the text of its digits. */
  integer(value: number): void {
    this.add(value | 0);
    this.add(Math.floor(value / WORD));
    this.add(INTEGER_PART);
  }

  /** A null part of a row's identity. */
  null(): void {
    this.add(NULL_PART);
  }

  /** Stores the fingerprint of the parts added, and starts afresh. */
  write(into: Fingerprints, row: number): void {
    const first = scramble(this.first);
    const second = scramble(this.second ^ first);
    into[2 * row] = first;
    into[2 * row + 1] = first === 0 && second === 0 ? 1 : second;
    this.reset();
  }

  /** Stores a null key, and starts afresh. */
  writeNull(into: Fingerprints, row: number): void {
    into[2 * row] = 0;
    into[2 * row + 1] = 0;
    this.reset();
  }

  private add(word: number): void {
    const first = Math.imul(this.first ^ word, FIRST_FACTOR);
    const second = Math.imul((this.second + word) | 0, SECOND_FACTOR);
    this.first = first ^ (first >>> 15);
    this.second = ((second ^ (second >>> 13)) + first) | 0;
  }

  private reset(): void {
    this.first = FIRST_SEED;
    this.second = SECOND_SEED;
  }
}
