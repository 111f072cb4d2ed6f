const BITS_PER_ENTRY = 16;
const FACTOR = 0x297a2d39;
const FEWEST_WORDS = 1024;

/** A Bloom filter of 32-bit hashes that reads one word per question. */
export class Filter {
  private readonly words: Int32Array;
  private readonly shift: number;

  constructor(entries: number) {
    const bits = Math.ceil(Math.log2(Math.max(FEWEST_WORDS, (entries * BITS_PER_ENTRY) / 32)));
    this.words = new Int32Array(2 ** bits);
    this.shift = 32 - bits;
  }

  add(hash: number): void {
    const mixed = Math.imul(hash, FACTOR);
    this.words[mixed >>> this.shift]! |= (1 << mixed) | (1 << (mixed >>> 5));
  }

  mayHave(hash: number): boolean {
    const mixed = Math.imul(hash, FACTOR);
    const bits = (1 << mixed) | (1 << (mixed >>> 5));
    return (this.words[mixed >>> this.shift]! & bits) === bits;
  }
}
