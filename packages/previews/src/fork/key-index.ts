import type { Fingerprints } from "./fingerprint.js";

/** In place of a parent's position: the key has a null part, so it needs no parent. */
export const NULL_KEY = -1;
/** In place of a parent's position: no row has the key. */
export const MISSING = -2;

const LOAD = 0.7;
/** The fingerprint's two words, then the position. Side by side, a lookup misses the cache once. */
const SLOT = 3;

/** Finds a row's position by the fingerprint of its key, in about 17 bytes a row. */
export class KeyIndex {
  private readonly slots: Int32Array;
  private readonly capacity: number;

  constructor(rows: number) {
    this.capacity = Math.ceil(rows / LOAD) + 1;
    this.slots = new Int32Array(SLOT * this.capacity);
  }

  /** Adds `rows` keys, the first at position `start`. Of equal keys the earliest stays. */
  add(keys: Fingerprints, rows: number, start: number): void {
    const { slots } = this;
    for (let row = 0; row < rows; row++) {
      const first = keys[2 * row]!;
      const second = keys[2 * row + 1]!;
      if (isNull(first, second)) continue;
      const at = this.slotOf(first, second);
      if (!isNull(slots[at]!, slots[at + 1]!)) continue;
      slots[at] = first;
      slots[at + 1] = second;
      slots[at + 2] = start + row;
    }
  }

  /** Writes the positions that `rows` keys point at to `parents`, from `start` on. */
  find(keys: Fingerprints, rows: number, parents: Int32Array, start: number): void {
    const { slots } = this;
    for (let row = 0; row < rows; row++) {
      const first = keys[2 * row]!;
      const second = keys[2 * row + 1]!;
      if (isNull(first, second)) {
        parents[start + row] = NULL_KEY;
        continue;
      }
      const at = this.slotOf(first, second);
      parents[start + row] = isNull(slots[at]!, slots[at + 1]!) ? MISSING : slots[at + 2]!;
    }
  }

  /** The slot that has the key, or the empty one where it would go. */
  private slotOf(first: number, second: number): number {
    const { slots } = this;
    let at = SLOT * ((second & 0x7fffffff) % this.capacity);
    while (slots[at] !== first || slots[at + 1] !== second) {
      if (isNull(slots[at]!, slots[at + 1]!)) break;
      at += SLOT;
      if (at === slots.length) at = 0;
    }
    return at;
  }
}

const isNull = (first: number, second: number): boolean => (first | second) === 0;
