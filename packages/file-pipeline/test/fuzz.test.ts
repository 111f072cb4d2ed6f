import { join } from "node:path";
import { Readable } from "node:stream";
import { buffer } from "node:stream/consumers";
import fc from "fast-check";
import { expect, test } from "vitest";
import { cutAt, CUTS, fuzz, PATHS, soup, unlessRefused } from "../../../test-support/fuzz.js";
import { logicalKeyOf, publicPathOf } from "../src/catalog/public-paths.js";
import { bytesIn, rangeAsked } from "../src/http/ranges.js";
import { keyProblem } from "../src/io/keys.js";

function ask(range: string, size: number) {
  const res = { req: { method: "GET", headers: { range } }, setHeader() {} };
  const asked = () => rangeAsked(res as never, size, undefined) ?? "whole";
  return unlessRefused(["RANGE_NOT_SATISFIABLE"], asked) ?? "unsatisfiable";
}

test("a key stays below its root, and comes back from its URL as a browser sends it", () =>
  fuzz(
    4000,
    fc.property(PATHS, (key) => {
      expect(() => logicalKeyOf("/f", `/f/${key}`)).not.toThrow();
      if (keyProblem(key)) return;
      expect(join("/root", key)).toBe(`/root/${key}`);
      const { pathname } = new URL(publicPathOf("/f", key), "http://host.example");
      expect(logicalKeyOf("/f", pathname)).toBe(key);
    }),
  ));

test("any Range header gives the whole file, a refusal, or bytes that the file has", () => {
  const ranges = soup(["0", "5", "9".repeat(25), "-", "-", ",", " ", "e", "."], 7);
  return fuzz(
    3000,
    fc.property(ranges, fc.nat(60), (text, size) => {
      const range = ask(`bytes=${text}`, size);
      if (typeof range === "string") return;
      expect([range.start, range.end].every(Number.isInteger)).toBe(true);
      expect(0 <= range.start && range.start < range.end && range.end <= size).toBe(true);
    }),
  );
});

test("one range gives the bytes that HTTP says, however the storage cuts them", () => {
  const place = fc.option(fc.nat(40), { nil: "" as const, freq: 3 });
  const content = fc.uint8Array({ minLength: 1, maxLength: 30, size: "max" });
  return fuzz(
    600,
    fc.asyncProperty(content, place, place, CUTS, async (bytes, first, last, cuts) => {
      fc.pre(first === "" ? last !== "" : last === "" || first <= last);
      const file = Buffer.from(bytes);
      const wanted =
        first === ""
          ? file.subarray(Math.max(file.length - Number(last), 0))
          : file.subarray(first, last === "" ? undefined : last + 1);
      const range = ask(`bytes=${first}-${last}`, file.length);
      const sent =
        typeof range === "string"
          ? { whole: file, unsatisfiable: Buffer.of() }[range]
          : await buffer(bytesIn(Readable.from(cutAt(file, cuts)), range));
      expect(sent).toEqual(wanted);
    }),
  );
});

test("the last 500 bytes of a shorter file are the whole file", () => {
  expect(ask("bytes=-500", 10)).toBe("whole");
});
