import { copyJson, jsonProblem, valueAt } from "@holdfast/registry-core";
import fc from "fast-check";
import { expect, test } from "vitest";

const nested = (depth: number): unknown => (depth === 0 ? 0 : [nested(depth - 1)]);
const withKeys = (count: number) => Object.fromEntries(Array(count).fill(0).entries());
const ofBytes = (bytes: number) => [
  ...Array(3).fill("é".repeat(32_768)),
  "x".repeat(bytes - 196_621),
];

test.each<[string, (size: number) => unknown, number]>([
  ["deeper than 32", nested, 32],
  ["more than 4096 values", (count) => Array(count - 1).fill(null), 4096],
  ["more than 512 keys", withKeys, 512],
  ["longer than 65536", (length) => "x".repeat(length), 65_536],
  ["longer than 65536", (length) => ({ ["x".repeat(length)]: 0 }), 65_536],
  ["larger than 262144 bytes", ofBytes, 262_144],
])("bounded JSON ends exactly where it is %s", (phrase, build, limit) => {
  expect(jsonProblem(build(limit))).toBeUndefined();
  expect(jsonProblem(build(limit + 1))).toContain(phrase);
});

test.each([
  [undefined, "undefined"],
  [NaN, "NaN"],
  [Infinity, "Infinity"],
  [1n, "bigint"],
  [() => {}, "function"],
  [new Date(0), "Date"],
  [Array(1), "undefined"],
])("a member that is not JSON is named: %#", (member, kind) => {
  expect(jsonProblem({ member })).toBe(`has a value that is not JSON (${kind})`);
});

test("a cycle is refused, and so is a small graph that would serialize to a huge text", () => {
  const cycle: unknown[] = [];
  cycle.push(cycle);
  let graph: unknown = 0;
  for (let depth = 0; depth < 30; depth++) graph = [graph, graph];
  expect(jsonProblem(cycle)).toContain("deeper");
  expect(jsonProblem(graph, { depth: 32, bytes: 1000 })).toContain("larger");
});

test("a copy equals its original and shares no array or object with it", () => {
  const containers = (value: unknown): unknown[] =>
    typeof value === "object" && value ? [value, ...Object.values(value).flatMap(containers)] : [];
  fc.assert(
    fc.property(fc.jsonValue(), (value) => {
      const copy = copyJson(value);
      expect(JSON.stringify(copy)).toBe(JSON.stringify(value));
      expect(containers(copy).filter((part) => containers(value).includes(part))).toEqual([]);
    }),
    { seed: 7 },
  );
});

test("a copy keeps a __proto__ key as data, and shares what is not JSON", () => {
  const copy = copyJson(JSON.parse('{"__proto__":{"admin":true}}'));
  expect([copy.admin, JSON.stringify(copy)]).toEqual([undefined, '{"__proto__":{"admin":true}}']);
  const date = new Date(0);
  expect(copyJson({ date }).date).toBe(date);
});

test("a dotted path finds own members only", () => {
  const config = { a: { list: [7], text: "abc", nothing: null } };
  const paths = ["a.list.0", "a.nothing.x", "b.c", "a.constructor", "a.text.length"];
  expect(paths.map((path) => valueAt(config, path))).toEqual([7, ...Array(4).fill(undefined)]);
});
