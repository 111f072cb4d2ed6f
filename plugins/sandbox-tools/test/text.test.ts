import { expect, test } from "vitest";
import { BoundedOutput } from "../src/bounded-output.js";
import { pageOf } from "../src/page.js";

function bounded(text, chunkSize) {
  const bytes = Buffer.from(text);
  const output = new BoundedOutput();
  for (let at = 0; at < bytes.length; at += chunkSize) {
    output.add(bytes.subarray(at, at + chunkSize));
  }
  return output.text();
}

test.each([7, 9999, 65_536])("output in chunks of %i is whole, or cut between letters", (size) => {
  const fitting = "✓".repeat(10_000);
  expect(bounded(fitting, size)).toBe(fitting);
  expect(bounded(`A.${"✓".repeat(50_000)}Z`, size)).toMatch(
    /^A\.✓{3332}\n\[120003 of 150003 bytes were cut here.*\]\n✓{6666}Z$/,
  );
});

test("following the offsets gives the whole text", () => {
  const text = Array.from({ length: 5000 }, (_, n) => `${"é".repeat(n % 90)}${n}\r\n`).join("");
  const pages = [pageOf(text)];
  while (pages.at(-1).nextOffset) pages.push(pageOf(text, pages.at(-1).nextOffset));

  expect(pages.length).toBeGreaterThan(3);
  expect(pages.map((page) => page.text.replace(/\n\[Lines .*\]$/, "")).join("")).toBe(text);
});

test("a line that fills no page is cut, and an offset past the end is named", () => {
  const text = `short\n${"x".repeat(60_000)}\nlast`;
  expect(pageOf(text).text).toBe("short\n\n[Lines 1-1 of 3. Go on with offset=2.]");
  expect(pageOf(text, 2).text).toMatch(/^x{50000}\n\[Line 2 is cut.*\n.*offset=3\.\]$/);
  expect(pageOf(text, 3, 5)).toEqual({ text: "last", totalLines: 3 });
  expect(() => pageOf(text, 4)).toThrow("last line, which is 3");
});
