import type { Algorithm, Dictionary } from "./dictionary.js";
import { forEachId } from "./pause.js";
import { SECRET } from "./values.js";

const SLOTS_PER_VALUE = 1.5;

/** The first 64 bits of every secret's digest under one algorithm. */
export class DigestSet {
  private readonly slots: number;
  private readonly words: Int32Array;

  private constructor(values: number) {
    this.slots = Math.ceil(SLOTS_PER_VALUE * values) + 1;
    this.words = new Int32Array(2 * this.slots);
  }

  static async of(
    dictionary: Dictionary,
    algorithm: Algorithm,
    signal: AbortSignal | undefined,
  ): Promise<DigestSet> {
    const set = new DigestSet(dictionary.size);
    const head = Buffer.alloc(8);
    await forEachId(dictionary.size, signal, (id) => {
      if (!dictionary.has(id, SECRET)) return;
      const digest = dictionary.digest(id, algorithm);
      for (let at = 0; at < head.length; at++) head[at] = digest.charCodeAt(at);
      const at = set.placeOf(head);
      set.words[at] = head.readInt32LE(0) | 1;
      set.words[at + 1] = head.readInt32LE(4);
    });
    return set;
  }

  has(digest: Buffer): boolean {
    return this.words[this.placeOf(digest)] !== 0;
  }

  private placeOf(digest: Buffer): number {
    // The low bit tells a used slot from an empty one.
    const first = digest.readInt32LE(0) | 1;
    const second = digest.readInt32LE(4);
    for (let slot = (second >>> 1) % this.slots; ; slot = (slot + 1) % this.slots) {
      const found = this.words[2 * slot];
      if (found === 0 || (found === first && this.words[2 * slot + 1] === second)) return 2 * slot;
    }
  }
}
