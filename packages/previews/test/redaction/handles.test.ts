import { expect, test } from "vitest";

import { createPermutation } from "../../src/fork/redaction/permutation.js";
import type { Cell, Column } from "../../src/fork/schema.js";
import { column, copies, link, redact, table } from "./support.js";

const range = <T>(count: number, make: (at: number) => T) =>
  Array.from({ length: count }, (_, at) => make(at));

async function handlesOf(cells: Cell[], shape: Partial<Column>) {
  const source = table("t", column("v", cells), { columns: { v: { nullable: false, ...shape } } });
  return (await redact([source], ["v"])).rows.t.map((row) => row.v);
}

const day = (at: number) => new Date(at * 86_400_000).toISOString();

test.each<[string, Partial<Column>, Cell[], RegExp]>([
  ["text", {}, range(5000, (at) => `user${at}@example.com`), /^[0-9a-z]{8}$/],
  ["varchar(2)", { length: 2 }, range(648, (at) => (at + 36).toString(36)), /^[0-9a-z]{2}$/],
  ["smallint", { kind: "integer", length: 2 }, range(16_000, (at) => at + 1), /^[1-3]\d{4}$/],
  ["bigint", { kind: "integer" }, [2n ** 62n, 2n ** 62n + 1n], /^\d{1,13}$/],
  ["numeric(3,2)", { kind: "decimal", length: 3, scale: 2 }, ["1.50", "2"], /^\d(\.\d\d?)?$/],
  ["date", { kind: "date" }, range(3000, (at) => day(at).slice(0, 10)), /^1\d{3}-\d\d-\d\d$/],
  ["timestamp", { kind: "timestamp" }, range(9, day), /^1\d{3}-\d\d-\d\d \d\d:\d\d:\d\d$/],
  ["time", { kind: "time" }, ["10:00:00", "10:00:01"], /^\d\d:\d\d:\d\d$/],
  ["uuid", { kind: "uuid" }, range(99, () => crypto.randomUUID()), /^\w{8}(-\w{4}){3}-\w{12}$/],
  ["inet", { kind: "other", type: "inet" }, ["10.0.0.1", "::1"], /^2[45]\d(\.\d+){3}$/],
  ["text[]", { kind: "other", type: "text[]" }, ["{a}", "{b}"], /^\{\w{8}\}$/],
  ["json", { kind: "json" }, ['{"a":1}', "[]"], /^"\w{8}"$/],
  ["binary(4)", { kind: "binary", length: 4 }, range(99, (at) => Buffer.of(at, 0)), /^\w{4}$/],
])(
  "PV-39 PV-40 handles fit %s, are one to one and are no source value",
  async (_, shape, cells, pattern) => {
    const handles = (await handlesOf([...cells, ...cells], shape)).map(String);
    expect(handles.slice(cells.length)).toEqual(handles.slice(0, cells.length));
    expect(new Set([...handles, ...cells.map(String)]).size).toBe(2 * cells.length);
    expect(handles.filter((handle) => !pattern.test(handle))).toEqual([]);
  },
);

test.each([1, 2, 3, 17, 1000])("PV-39 the shuffle of %i numbers loses none", (size) => {
  const shuffled = range(size, createPermutation(size));
  expect(shuffled.sort((a, b) => a - b)).toEqual(range(size, (at) => at));
});

test("PV-39 two forks share no handle", async () => {
  const cells = range(50, (at) => `user${at}@example.com`);
  const both = [...(await handlesOf(cells, {})), ...(await handlesOf(cells, {}))];
  expect(new Set(both).size).toBe(100);
});

test("PV-39 a handle does not contain a short redacted value", async () => {
  const pins = range(10_000, (at) => String(at).padStart(4, "0"));
  expect((await handlesOf(pins, {})).filter((handle) => /\d{4}/.test(handle))).toEqual([]);
});

test("PV-40 a case-insensitive column's handles equal no value in another case", async () => {
  const cells = "ABCDEFGHIJKLMNOPQR".split("");
  const handles = await handlesOf(cells, { length: 1, collation: "NOCASE" });
  expect(handles.sort().join("")).toBe("0123456789stuvwxyz");
});

test("PV-40 a column with too few handles, or with none, fails by name", async () => {
  const crowded = handlesOf("abcdefghijklmnopqrs".split(""), { length: 1 });
  await expect(crowded).rejects.toMatchObject({
    code: "REDACTION_IMPOSSIBLE",
    message: expect.stringContaining("t.v: its type has room for 36 handles"),
  });
  await expect(handlesOf(["t"], { kind: "boolean" })).rejects.toThrow(/t\.v: it is NOT NULL/);
});

async function linked(
  parent: [Cell[], Partial<Column>],
  child: [Cell[], Partial<Column>],
  by = "id",
) {
  const { rows } = await redact(
    [
      table("secrets", column("secret", ["Ann@example.com", "7"])),
      table("p", column("id", parent[0]), { primaryKey: ["id"], columns: { id: parent[1] } }),
      table("c", column("ref", child[0]), {
        columns: { ref: child[1] },
        foreignKeys: [link("ref", "p", "id")],
      }),
    ],
    [by],
  );
  return { parents: rows.p.map((row) => row.id), children: rows.c.map((row) => row.ref) };
}

test.each<[string, [Cell[], Partial<Column>], [Cell[], Partial<Column>]]>([
  ["integer and varchar(3)", [[7, 8], { kind: "integer" }], [["007", "8"], { length: 3 }]],
  ["text and varchar(4)", [["ab", "cd"], {}], [["ab", "cd"], { length: 4 }]],
  ["numeric scales", [["1.50", "2.00"], { kind: "decimal" }], [["1.5", "2"], { kind: "decimal" }]],
  ["NOCASE", [["É", "éa"], { collation: "NOCASE" }], [["É", "éA"], {}]],
  ["citext", [["É", "b"], { type: "citext" }], [["é", "B"], { type: "citext" }]],
  ["padding", [["a  ", "b  "], { type: "character(3)", length: 3 }], [["a", "b"], {}]],
])("PV-38 PV-40 linked columns keep matching across %s", async (_, parent, child) => {
  const { parents, children } = await linked(parent, child);
  expect(children.map(String)).toEqual(parents.map(String));
  expect(new Set([...parents, ...parent[0]]).size).toBe(4);
  expect(String(children[0]).length).toBeLessThanOrEqual(child[1].length ?? Infinity);
});

test("PV-42 a reference in another letter case follows its rewritten key", async () => {
  const { parents, children } = await linked(
    [["u:Ann@example.com", "plain"], { collation: "NOCASE" }],
    [["U:ANN@EXAMPLE.COM", "PLAIN"], {}],
    "secret",
  );
  expect(parents[0]).not.toContain("Ann");
  expect(children).toEqual([parents[0], "PLAIN"]);
});

test("PV-42 a text reference to a number stays with it", async () => {
  const { parents, children } = await linked([[7], { kind: "integer" }], [["7"], {}], "secret");
  expect([parents, children]).toEqual([[7], ["7"]]);
});

test("PV-40 a key that would overflow becomes a handle that no other key has", async () => {
  const others = range(1000, (at) => (at + 36).toString(36));
  const secrets = range(100, (at) => `Q${String.fromCharCode(0x100 + at)}`);
  const { cells } = await copies(secrets, [...secrets, ...others], { isKey: true, length: 2 });
  expect(cells.slice(100)).toEqual(others);
  expect(new Set(cells).size).toBe(1100);
  expect(cells.filter((cell) => !/^[0-9a-z]{2}$/.test(cell))).toEqual([]);
});
