import fc from "fast-check";
import { expect, test } from "vitest";
import { fuzz, soup } from "../../../test-support/fuzz.js";
import { matchesPath } from "../src/browser/links/path-pattern.js";

const PIECES = [
  "a",
  "b",
  "/",
  ".",
  "^",
  "$",
  "*",
  "+",
  "?",
  "|",
  "(",
  ")",
  "(a|)",
  "(?:b)",
  "(?<=a)",
  "(?!b)",
  "[^a]",
  "[",
  "]",
  "{0}",
  "{2,}",
  "{",
  "\\B",
  "\\d",
  "\\",
];

function byEngine(pattern: string, path: string): boolean {
  try {
    return new RegExp(pattern, "u").test(path);
  } catch {
    return false;
  }
}

test("LR-12 any text as a pattern, anchored or not, sound or not, gets the engine's answer", () => {
  const path = fc.string({ unit: fc.constantFrom("a", "b", "/", "1", "%"), maxLength: 8 });
  return fuzz(
    4000,
    fc.property(soup(PIECES, 6), path, (pattern, text) => {
      // A backreference matches nothing, on purpose.
      fc.pre(!/\\[1-9k]/.test(pattern));
      expect(matchesPath(pattern, text)).toBe(byEngine(pattern, text));
    }),
  );
});

test("LR-12 empty alternatives use up steps as they go, and do not first fill the memory", () => {
  expect(matchesPath("|".repeat(200_000), "a".repeat(8000))).toBe(false);
});
