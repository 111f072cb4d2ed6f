import { int32At } from "./bytes.js";

export const WINDOW = 8;
export const NOWHERE = -1;

const FEWEST_WORDS = 1024;
/** With two bits set in each word at most, one window in 250 is a false hit. */
const WORDS_PER_ENTRY = 1;

const mix = (first: number, second: number): number =>
  Math.imul(Math.imul(first, 0x2c1b3c6d) + second, 0x735a2d97);

const bitsOf = (hash: number): number => (1 << hash) | (1 << (hash >>> 5));

/** A Bloom filter of the secrets' first eight bytes. Nearly all time of a search is spent here. */
export class Windows {
  private words: Int32Array;
  private shift: number;
  private distinct = 0;

  constructor(entries: number) {
    const bits = Math.ceil(Math.log2(Math.max(FEWEST_WORDS, entries / 2)));
    this.words = new Int32Array(2 ** bits);
    this.shift = 32 - bits;
  }

  add(bytes: Buffer, at: number): void {
    const hash = mix(int32At(bytes, at), int32At(bytes, at + 4));
    const word = this.words[hash >>> this.shift]!;
    if ((word | bitsOf(hash)) !== word) this.distinct++;
    this.words[hash >>> this.shift] = word | bitsOf(hash);
  }

  /** Secrets often share their beginnings, and a smaller filter stays in the processor's cache. */
  shrink(): void {
    const needed = Math.max(FEWEST_WORDS, this.distinct * WORDS_PER_ENTRY);
    const halvings = Math.floor(Math.log2(this.words.length / needed));
    if (halvings <= 0) return;
    const words = new Int32Array(this.words.length >> halvings);
    for (let at = 0; at < this.words.length; at++) words[at >> halvings]! |= this.words[at]!;
    this.words = words;
    this.shift += halvings;
  }

  /** The first place from `start` on where a secret may begin. */
  next(bytes: Buffer, start: number, end: number): number {
    if (end - start < WINDOW) return NOWHERE;
    const { words, shift } = this;
    let first = (bytes[start]! << 16) | (bytes[start + 1]! << 8) | bytes[start + 2]!;
    let second = int32At(bytes, start + 3);
    for (let last = start + WINDOW - 1; last < end; last++) {
      first = (first << 8) | (second >>> 24);
      second = (second << 8) | bytes[last]!;
      const hash = mix(first, second);
      const bits = bitsOf(hash);
      if ((words[hash >>> shift]! & bits) === bits) return last - WINDOW + 1;
    }
    return NOWHERE;
  }
}
