import fc from "fast-check";
import { expect, test } from "vitest";
import { fuzz, PATHS } from "../../../test-support/fuzz.js";
import { namesOf, partOf } from "../src/files/names.js";

test("any key becomes names that are safe on every disk, and that spell it again", () =>
  fuzz(
    1500,
    fc.property(PATHS, fc.nat(70), PATHS, (head, length, tail) => {
      const key = head + "é".repeat(length) + tail;
      const names = namesOf(key);
      for (const name of names) expect(name).toMatch(/^[a-z0-9_%-]{2,255}$/);
      const parts = names.map((name) => partOf(name)!);
      expect(Buffer.concat(parts.map(({ bytes }) => bytes)).equals(Buffer.from(key))).toBe(true);
      expect(parts.findIndex(({ isFile }) => isFile)).toBe(parts.length - 1);
    }),
  ));
