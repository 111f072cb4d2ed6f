import { isHoldfastError } from "@holdfast/registry-core";
import fc from "fast-check";
import { vi } from "vitest";

const SEEDS = Number(process.env.HOLDFAST_TEST_SEEDS ?? 1);

vi.setConfig({ testTimeout: 60_000 * SEEDS });

/** Checks a property on `numRuns` cases for each seed. A failure names its seed. */
export async function fuzz<T>(numRuns: number, property: fc.IRawProperty<T>): Promise<void> {
  for (let seed = 1; seed <= SEEDS; seed++) await fc.assert(property, { seed, numRuns });
}

/** Text made mostly of a grammar's own pieces, with now and then any character. */
export function soup(pieces: readonly string[], maxLength = 12): fc.Arbitrary<string> {
  const stray = fc.oneof(
    fc.string({ unit: "binary", minLength: 1, maxLength: 1 }),
    fc.constantFrom("\0", "\uD800", "\uFEFF", "\r\n", "\t", "İ"),
  );
  const piece = fc.oneof({ weight: 15, arbitrary: fc.constantFrom(...pieces) }, stray);
  return fc.array(piece, { maxLength, size: "max" }).map((all) => all.join(""));
}

export const PATHS = soup([
  "/",
  "/",
  "/",
  "..",
  "..",
  ".",
  "a",
  "É",
  " ",
  "\\",
  "%",
  "%2e",
  "%2F",
  "%ff",
  "%25",
  "?",
  "#",
]);

/** The result, or `undefined` after a Holdfast error with one of `codes`. Others are thrown. */
export function unlessRefused<T>(codes: readonly string[], parse: () => T): T | undefined {
  try {
    return parse();
  } catch (error) {
    if (isHoldfastError(error) && codes.includes(error.code)) return undefined;
    throw error;
  }
}

/** Places at which `cutAt` cuts. */
export const CUTS = fc.array(fc.nat(10_000), { maxLength: 12 });

export function cutAt(bytes: Buffer, cuts: readonly number[]): Buffer[] {
  const ends = cuts.map((cut) => cut % (bytes.length + 1)).sort((a, b) => a - b);
  return [...ends, bytes.length].map((end, index) => bytes.subarray(ends[index - 1] ?? 0, end));
}
