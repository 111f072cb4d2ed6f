import { createHash } from "node:crypto";

import fc from "fast-check";
import { expect, test } from "vitest";

import { column, copies, HANDLE, link, redact, table } from "./support.js";

const EMAIL = "ann+x@exämple.com";
const digest = (algorithm: string, text: string) => createHash(algorithm).update(text).digest();

test("PV-41 copies become the handle in text, bytes, arrays and keys", async () => {
  const { handles, cells } = await copies(
    [EMAIL],
    [`To ${EMAIL}, ${EMAIL}.`, Buffer.from(`\0${EMAIL}\0`), "unrelated text", 12],
    { kind: "any" },
  );
  const [handle] = handles;
  expect(cells).toEqual([
    `To ${handle}, ${handle}.`,
    Buffer.from(`\0${handle}\0`),
    "unrelated text",
    12,
  ]);
});

test("PV-41 a value under 8 characters is replaced only in keys, whole or as a segment", async () => {
  const texts = ["Gonçalo", "user:Gonçalo:1", "Gonçalos", "éGonçalo"];
  expect((await copies(["Gonçalo"], texts)).cells).toEqual(texts);
  const { handles, cells } = await copies(["Gonçalo"], texts, { isKey: true });
  expect(cells).toEqual([handles[0], `user:${handles[0]}:1`, "Gonçalos", "éGonçalo"]);
});

test("PV-41 padded values, long numbers, array elements and JSON leaves are gathered", async () => {
  const source = table(
    "t",
    [
      {
        a: " padded@example.com ",
        b: 4155550123,
        c: '{first-element,"second \\"one\\""}',
        d: '{"street_name":"1 Long Road","did:x:12345":true}',
        note: 'padded@example.com|4155550123|first-element|second "one"|1 Long Road|did:x:12345|street_name',
      },
    ],
    { columns: { c: { kind: "other", type: "text[]" }, d: { kind: "json" } } },
  );
  const { rows } = await redact([source], ["a", "b", "c", "d"]);
  expect(rows.t[0].note).toMatch(/^([g-z]\w{7}\|){6}street_name$/);
});

test("PV-41 a redacted UUID in another UUID column stays a UUID", async () => {
  const [secret, other] = [crypto.randomUUID(), crypto.randomUUID()];
  const source = table(
    "t",
    [secret, other].map((copy) => ({ id: secret, copy })),
    {
      columns: { id: { kind: "uuid", nullable: false }, copy: { kind: "uuid" } },
    },
  );
  const { rows } = await redact([source], ["id"]);
  expect(rows.t[0].id).not.toBe(secret);
  expect(rows.t.map((row) => row.copy)).toEqual([rows.t[0].id, other]);
});

test("PV-41 an e-mail address is also found in lower case", async () => {
  const { cells } = await copies(["Ann@Example.com"], ["ann@example.com", "Ann@Example.com"]);
  expect(cells.join()).toMatch(/^(\w{8}),(?!\1)\w{8}$/);
});

test("PV-40 a copy in an address column stays an address, and a range stays as it is", async () => {
  const inet = await copies(["2001:db8::1"], ["2001:db8::1"], { kind: "other", type: "inet" });
  expect(inet.cells[0]).toMatch(/^2[45]\d(\.\d+){3}$/);
  const range = await copies(["1990-01-01"], ["[1990-01-01,)"], {
    kind: "other",
    type: "daterange",
  });
  expect(range.cells).toEqual(["[1990-01-01,)"]);
});

test("PV-41 long and repetitive values are found among near misses", async () => {
  const secrets = [`${"A".repeat(5000)}B`, `${"A".repeat(300)}C`];
  const miss = "A".repeat(20_000);
  const { handles, cells } = await copies(secrets, [miss, `${miss}B${miss}C`]);
  const expected = `${"A".repeat(15_000)}${handles[0]}${"A".repeat(19_700)}${handles[1]}`;
  expect(cells[0] === miss && cells[1] === expected).toBe(true);
});

/** At each place, the longest secret that begins there. */
function naiveReplace(text: string, handles: Map<string, string>) {
  const secrets = [...handles.keys()].filter((secret) => secret.length >= 8);
  secrets.sort((a, b) => b.length - a.length);
  let result = "";
  for (let at = 0; at < text.length;) {
    const found = secrets.find((secret) => text.startsWith(secret, at));
    result += found ? handles.get(found) : text[at];
    at += found?.length ?? 1;
  }
  return result;
}

test("PV-41 PV-43 overlapping copies are replaced as a naive search would", async () => {
  const word = (maxLength: number) =>
    fc.string({ unit: fc.constantFrom("A", "A", "A", "B", "é"), maxLength, size: "max" });
  const secretsOf = fc.uniqueArray(fc.oneof(word(12), word(80), word(300)), { minLength: 1 });
  const partsOf = fc.array(fc.array(fc.oneof(fc.nat(), word(9))), { minLength: 1 });
  const property = fc.asyncProperty(secretsOf, partsOf, async (secrets, parts) => {
    const texts = parts.map((row) =>
      row
        .map((part) => (typeof part === "string" ? part : secrets[part % secrets.length]))
        .join(""),
    );
    const { handles, cells } = await copies(secrets, texts);
    const bySecret = new Map(secrets.map((secret, at) => [secret, handles[at]]));
    expect(cells).toEqual(texts.map((text) => naiveReplace(text, bySecret)));
  });
  await fc.assert(property, { seed: 41, numRuns: 200 });
});

const ENCODINGS: Record<string, (value: string) => string> = {
  "percent-encoded": encodeURIComponent,
  "form-encoded": (value) => new URLSearchParams({ v: value }).toString().slice(2),
  hex: (value) => Buffer.from(value).toString("hex"),
  "upper-case hex": (value) => Buffer.from(value).toString("hex").toUpperCase(),
  base64: (value) => Buffer.from(value).toString("base64"),
  base64url: (value) => Buffer.from(value).toString("base64url"),
  "base64 of more": (value) => Buffer.from(`users:${value}:1`).toString("base64"),
  MD5: (value) => digest("md5", value).toString("hex"),
  "SHA-1": (value) => digest("sha1", value).toString("hex").toUpperCase(),
  "SHA-256": (value) => digest("sha256", value).toString("hex"),
};

test.each(Object.keys(ENCODINGS))("PV-36 PV-42 a key with a value as %s changes", async (name) => {
  const encode = ENCODINGS[name];
  const secrets = [EMAIL, "a b?>~", "Ann Example ~~~???", "Long value. ".repeat(40).trim()];
  const derived = secrets.flatMap((secret) => ["", "u:", "user_"].map((p) => p + encode(secret)));
  const innocent = `u:${encode("someone@else.example")}`;
  const { cells } = await copies(secrets, [...derived, innocent], { isKey: true });
  expect(cells.pop()).toBe(innocent);
  expect(cells.filter((cell) => !/^(u:|user_)?[g-z]\w{7}$/.test(cell))).toEqual([]);
  expect(new Set(cells).size).toBe(derived.length);
});

test("PV-42 a digest is found behind a hex prefix, as raw bytes and as a UUID", async () => {
  const md5 = digest("md5", EMAIL);
  const { cells } = await copies([EMAIL], [`id${md5.toString("hex")}`, md5], { isKey: true });
  expect(cells.map(String)).toEqual([
    expect.stringMatching(/^id\w{8}$/),
    expect.stringMatching(HANDLE),
  ]);

  const uuid = md5.toString("hex").replace(/(.{8})(.{4})(.{4})(.{4})/, "$1-$2-$3-$4-");
  const [changed] = (await copies([EMAIL], [uuid], { isKey: true, kind: "uuid" })).cells;
  expect(changed).not.toBe(uuid);
  expect(changed).toHaveLength(36);
});

test("PV-42 keys are not searched for digests unless one looks like a digest", async () => {
  const readsFor = async (key: string) => (await copies([EMAIL], [key], { isKey: true })).reads;
  expect(await readsFor("order-1")).toHaveLength(3);
  expect(await readsFor("0".repeat(32))).toHaveLength(4);
});

test.each([
  ["a digest", digest("sha256", EMAIL).toString("hex"), []],
  ["a key in derivedKeys", "moc.elpmaxe@nna", [" Users.ID "]],
])("PV-42 references to %s follow it, declared or not", async (_, id, derivedKeys) => {
  const { rows } = await redact(
    [
      table("posts", [{ by: id, meta: `{"author":"${id}"}` }], {
        foreignKeys: [link("by", "users", "id")],
      }),
      table("users", [{ id, email: EMAIL }], { primaryKey: ["id"] }),
    ],
    ["email"],
    { derivedKeys },
  );
  const handle = rows.users[0].id;
  expect(handle).toMatch(HANDLE);
  expect(rows.posts).toEqual([{ by: handle, meta: `{"author":"${handle}"}` }]);
});

test("PV-42 a misspelt entry of derivedKeys fails by name", async () => {
  const source = table("users", column("slug", ["a"]));
  await expect(redact([source], ["slug"], { derivedKeys: ["users.slugg"] })).rejects.toThrow(
    '"users.slugg" in derivedKeys matches no column. Did you mean "users.slug"?',
  );
});
