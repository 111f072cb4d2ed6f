import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { connect, createSource, fork, numbers } from "./helpers.js";

const EMAIL = "zoë.berg@example.test";
const VALUES = [
  "9223372036854775807",
  "-9223372036854775808",
  "9007199254740993",
  "0.1 + 0.2",
  "1.0",
  "5e-324",
  "-9e999",
  "x''",
  "x'00ff10'",
  "''",
  "'007'",
  "'a' || char(0) || 'b'",
  "CAST(x'fffe41e9' AS TEXT)",
  "'😀 größe'",
  `'{"n": 12345678901234567890.10}'`,
  "NULL",
];

test.for(["UTF-8", "UTF-16le", "UTF-16be"])(
  "PV-53: in %s, values beside changed cells are copied exactly",
  async (encoding) => {
    const source = createSource(`PRAGMA encoding = '${encoding}';
      CREATE TABLE t (email TEXT, mixed);
      INSERT INTO t VALUES ${VALUES.map((value) => `('${EMAIL}', ${value})`).join()};
      INSERT INTO t VALUES (NULL, 'é' || char(0) || ' ${EMAIL} 😀');`);
    const exact = `SELECT typeof(mixed), iif(typeof(mixed) = 'real', mixed, hex(mixed)) FROM t
      WHERE rowid <= ${VALUES.length}`;

    const made = await fork(source, { redact: ["email"] });

    expect(made.value("PRAGMA encoding")).toBe(encoding);
    expect(made.rows(exact)).toEqual(connect(source).rows(exact));
    const changed = made.value(`SELECT json_quote(mixed) FROM t WHERE rowid > ${VALUES.length}`);
    expect(changed).toMatch(/^"é\\u0000 \S+ 😀"$/);
    expect(changed).not.toContain(EMAIL);
  },
);

test("PV-43: copies are found whatever a column's declared type, and in blobs", async () => {
  const source = createSource(`
    CREATE TABLE t (email TEXT, a INTEGER, b DATETIME, c REAL, d BLOB, e TEXT);
    INSERT INTO t VALUES ('${EMAIL}', 1, '2024-01-01', 1.5, x'00', 'x');
    INSERT INTO t SELECT NULL, email, email, email, CAST(email AS BLOB), CAST(email AS BLOB) FROM t;`);

  const made = await fork(source, { redact: ["email"] });

  expect(readFileSync(made.location).includes(EMAIL)).toBe(false);
  expect(made.rows("SELECT a, b, c FROM t LIMIT 1")).toEqual([[1, "2024-01-01", 1.5]]);
  expect(made.value("SELECT typeof(d) FROM t WHERE rowid = 2")).toBe("blob");
});

test.for(["UTF-8", "UTF-16le"])(
  "PV-38: in %s, members go from JSON text and JSONB",
  async (encoding) => {
    const json = `'{"email":"${EMAIL}","n":12345678901234567890}'`;
    const source =
      createSource(`PRAGMA encoding = '${encoding}'; CREATE TABLE t (a TEXT, b BLOB, c TEXT, d BLOB);
    INSERT INTO t VALUES (char(10) || ${json}, jsonb(${json}), '[' || ${json} || ']',
      x'${Buffer.from(json.slice(1, -1)).toString("hex")}');`);

    const made = await fork(source, { redact: ["email"] });

    const rest = '{"n":12345678901234567890}';
    expect(Buffer.from(made.value("SELECT d FROM t") as Uint8Array).toString()).toBe(rest);
    expect(made.rows("SELECT json(a), typeof(b), json(b), c FROM t")).toEqual([
      [rest, "blob", rest, `[${rest}]`],
    ]);
  },
);

test("PV-43: what the source has deleted but still holds does not reach the fork", async () => {
  const source = createSource(`CREATE TABLE t (note TEXT);
    ${numbers(500)} INSERT INTO t SELECT 'gone ${EMAIL}' FROM n; DELETE FROM t WHERE rowid > 1;
    UPDATE t SET note = 'kept';`);
  expect(readFileSync(source).includes(EMAIL)).toBe(true);

  expect(readFileSync((await fork(source)).location).includes(EMAIL)).toBe(false);
});

test("PV-53: large rows go a few at a time, even after many small ones", async () => {
  const source = createSource(`CREATE TABLE t (email TEXT, body TEXT);
    ${numbers(1000)} INSERT INTO t SELECT '${EMAIL}', 'small' FROM n;
    ${numbers(12)} INSERT INTO t SELECT NULL, hex(zeroblob(400000)) FROM n;`);
  const copied: number[] = [];

  const made = await fork(source, {
    redact: ["email"],
    onProgress({ phase, done }) {
      if (phase === "copying") copied.push(done);
    },
  });

  expect(made.value("SELECT sum(length(body)) FROM t")).toBe(5000 + 12 * 800_000);
  expect(copied.filter((done) => done > 1000).length).toBeGreaterThanOrEqual(4);
});

test.for(["json_quote(json || '')", "char(65279) || json", "' ' || json"])(
  "PV-41: members are gathered from JSON stored as %s",
  async (stored) => {
    const source = createSource(`CREATE TABLE t (doc TEXT, note TEXT, phone TEXT);
      INSERT INTO t SELECT ${stored}, 'ask ${EMAIL}', NULL
      FROM (SELECT '{"phone":"${EMAIL}"}' AS json);`);

    const made = await fork(source, { redact: ["phone"] });

    expect(readFileSync(made.location).includes(EMAIL)).toBe(false);
  },
);

test("PV-43: objects that have a redacted value in their SQL are named, and the value is not", async () => {
  const source = createSource(`CREATE TABLE t (who TEXT, owner TEXT DEFAULT 'Pat O''Brien');
    CREATE VIEW "for ${EMAIL}" AS SELECT 1; CREATE VIEW clean AS SELECT 1;
    INSERT INTO t (who) VALUES ('${EMAIL}'), ('Pat O''Brien');`);

  expect((await fork(source, { redact: ["who"] })).warnings).toEqual([
    'A redacted value stays in the fork, in the definition of table "t", view (its name has one).',
  ]);
});
