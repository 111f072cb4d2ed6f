import { createFingerprints, Fingerprinter, type Fingerprints, scramble } from "./fingerprint.js";

export type Draw = (identities: Fingerprints, row: number) => boolean;

/** A row's number does not depend on the rate, so a higher rate draws a superset (PV-46). */
export function createDraw(key: string, table: string, rate: number): Draw {
  const seed = createFingerprints(1);
  const fingerprinter = new Fingerprinter();
  fingerprinter.text(key.toLowerCase());
  fingerprinter.text(table);
  fingerprinter.write(seed, 0);

  const firstSeed = seed[0]!;
  const secondSeed = seed[1]!;
  const limit = rate * 2 ** 32;
  return (identities, row) => {
    const first = scramble(identities[2 * row]! ^ firstSeed);
    return scramble(first ^ identities[2 * row + 1]! ^ secondSeed) >>> 0 < limit;
  };
}
