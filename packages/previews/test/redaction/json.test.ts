import fc from "fast-check";
import { expect, test } from "vitest";

import { column, copies, redact, table } from "./support.js";

async function strip(texts: string[], kind: "json" | "text" = "json") {
  const data = column("v", [...texts, '{"email":0}']);
  const { rows, warnings } = await redact(
    [table("t", data, { columns: { v: { kind } } })],
    ["email"],
  );
  return { cells: rows.t.slice(0, -1).map((row) => row.v), warnings };
}

test("PV-38 PV-53 a member goes, and every other byte stays", async () => {
  const kept = '"9": 12345678901234567890123, "1":1.10,"1":-0e+0, "__proto__":"\\u00e9\\/"';
  const { cells } = await strip([`{ "email":1, ${kept}, "E\\u004dail" : {"a":[]},\r\n"email":2 }`]);
  expect(cells).toEqual([`{ ${kept} }`]);
});

test("PV-37 members go from JSON behind a BOM, in JSON Lines and inside a JSON string", async () => {
  const inner = (value: object) => JSON.stringify({ body: JSON.stringify(value) });
  const { cells } = await strip(
    ['\ufeff {"email":1}', '{"email":1}\n{"email":2,"a":3}', inner({ email: "x", a: 1 })],
    "text",
  );
  expect(cells).toEqual(["\ufeff {}", '{}\n{"a":3}', inner({ a: 1 })]);
});

test("PV-43 cut-off JSON loses its redacted values, with a warning; other text stays", async () => {
  const texts = ['{"email":"ann@example.com', '{"email":"bob@example.com","a":[', "[x] done {"];
  const { cells, warnings } = await strip(texts, "text");
  expect(cells.join()).not.toContain("@example");
  expect(cells[2]).toBe(texts[2]);
  expect(warnings[0]).toContain("t.v has a redacted member in text that is not valid JSON");
});

test("PV-41 copies in JSON are found in names, behind escapes and in numbers", async () => {
  const { handles, cells } = await copies(
    ['zoë "z"@example.com', "4155550123"],
    ['{"zo\\u00EB \\"z\\"\\u0040example.com":["\\n4155550123",4155550123,41555501]}'],
    { kind: "json" },
  );
  expect(cells).toEqual([`{"${handles[0]}":["\\n${handles[1]}","${handles[1]}",41555501]}`]);
});

test("JSON is read to 1,000 levels, and deeper JSON is refused by its column", async () => {
  const nested = (levels: number, core: string) => "[".repeat(levels) + core + "]".repeat(levels);
  expect((await strip([nested(999, '{"email":1}')])).cells).toEqual([nested(999, "{}")]);
  await expect(strip([nested(1000, '{"email":1}')])).rejects.toMatchObject({
    code: "REDACTION_IMPOSSIBLE",
    message: expect.stringMatching(/t\.v: .* 1000 levels/),
  });
});

test("PV-38 stripping agrees with parsing, deleting and printing", async () => {
  const name = fc.constantFrom("email", "EMAIL", "a", "b", 'c"', "d\\");
  const { value } = fc.letrec((tie) => ({
    value: fc.oneof(
      { maxDepth: 4 },
      fc.constantFrom(1, null, true, "", "},", '"', "\\"),
      fc.array(tie("value"), { maxLength: 3 }),
      fc.dictionary(name, tie("value")),
    ),
  }));
  const property = fc.asyncProperty(value, fc.nat(2), async (document, indent) => {
    const text = JSON.stringify(document, null, indent);
    const expected = JSON.parse(text, (key, held) => (/^email$/i.test(key) ? undefined : held));
    expect(JSON.parse((await strip([text])).cells[0])).toEqual(expected);
  });
  await fc.assert(property, { seed: 38, numRuns: 300 });
});
