import { randomFillSync } from "node:crypto";
import { scramble } from "../fingerprint.js";

const ROUNDS = 6;

/**
 * A shuffle of the integers below `size` (at most 2^52) under a random key that is never stored.
 * It is a Feistel network, so no two inputs can share a result.
 */
export function createPermutation(size: number): (index: number) => number {
  const keys = randomFillSync(new Int32Array(2 * ROUNDS));
  const side = Math.ceil(Math.sqrt(size));
  return (index) => {
    // The square is a little larger than `size`: walking on keeps the mapping one to one.
    do {
      let high = Math.floor(index / side);
      let low = index - high * side;
      for (let round = 0; round < 2 * ROUNDS; round += 2) {
        const noise = scramble((scramble(low ^ keys[round]!) + keys[round + 1]!) | 0) >>> 2;
        const next = ((high + noise) | 0) % side;
        high = low;
        low = next;
      }
      index = high * side + low;
    } while (index >= size);
    return index;
  };
}
