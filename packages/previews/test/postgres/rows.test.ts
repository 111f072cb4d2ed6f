import { expect, test } from "vitest";
import { connect, createSource, driver, failure, fork, prepare } from "./support.js";
import { query, server, useServer, values } from "./support.js";

// A small cache makes scans of modest tables start where the last one was.
useServer({
  DateStyle: "SQL, DMY",
  IntervalStyle: "sql_standard",
  TimeZone: "Asia/Kolkata",
  extra_float_digits: "-5",
  bytea_output: "escape",
  shared_buffers: "1MB",
});

test.for(["UTF8", "LATIN1"])(
  "PV-53 values are exact in %s, whatever the settings",
  async (name) => {
    const source = await createSource(
      String.raw`
    CREATE TABLE t (id int PRIMARY KEY, email text, big bigint, exact numeric, float float8, bytes bytea,
      at timestamptz, day date, span interval, json json, text text, list float4[], cash money, page xml);
    INSERT INTO t VALUES
      (1, 'zoe@mail.example', -9223372036854775808, 1.10000000000000000000000000000000001000, 0.1::float8 + 0.2,
       '\x00ff5c0a09', '1890-02-03 04:05:06.789012+00', '2020-02-03', '-1 day +2 hours',
       '{"n":  12345678901234567890.10, "n": 1e400}', E'é\t\n\r\\N\b\\', '{1.1754944e-38,NaN}', 12.34, 'a<b/>'),
      (2, NULL, NULL, 'NaN', '-0', '', 'infinity', '0044-03-15 BC', '-1 day -2 hours', 'null', '\.', '{}', NULL, NULL),
      (3, '', 0, 0, 0, NULL, NULL, NULL, NULL, NULL, repeat('long é ', 100000), NULL, NULL, NULL);`,
      `TEMPLATE template0 ENCODING ${name}`,
    );
    await query(
      source.url,
      `ALTER DATABASE "${source.name}" SET standard_conforming_strings = off;
     ALTER ROLE CURRENT_USER IN DATABASE "${source.name}" SET DateStyle = 'SQL, MDY'`,
    );
    const { location } = await fork(source.url, { redact: ["email"] });

    const binary = `SELECT md5(record_send((big, exact, float, bytes, at, day, span, json, text, list, cash, page)))
    FROM t ORDER BY id`;
    expect(await values(location, binary)).toEqual(await values(source.url, binary));
    expect(await values(location, "SELECT count(email)::int FROM t")).toEqual([0]);
    expect(await values(location, "SHOW server_encoding")).toEqual([name]);
  },
);

test("PV-41 PV-53 an edited cell keeps the characters that COPY escapes", async () => {
  const source = await createSource(String.raw`
    CREATE TABLE t (email text NOT NULL, note text, bytes bytea);
    INSERT INTO t VALUES ('zoe@mail.example', E'a\t\\n\n\r\f é zoe@mail.example\\', '\000zoe@mail.example\377')`);
  const { location } = await fork(source.url, { redact: ["email"] });

  const [{ email, note, bytes }] = await query(location, "TABLE t");
  expect(email).not.toContain("zoe");
  expect(note).toBe(`a\t\\n\n\r\f é ${email}\\`);
  expect(bytes.toString("latin1")).toBe(`\0${email}\xff`);
});

const LOOSE_COLLATION =
  "CREATE COLLATION loose (provider = icu, locale = 'und-u-ks-level1', deterministic = false)";

test.for([
  ["citext", "'Key' || n", "citext", "'KEY' || n"],
  ["text COLLATE loose", "'Key' || n", "text COLLATE loose", "'kéy' || n"],
  ["numeric", "n * 1.0", "numeric", "n * 1.000"],
  ["numeric(9, 2)", "n", "smallint", "n"],
  ["char(9)", "n", "varchar", "n || ' '"],
  ["timestamp", "'2020-01-01'::date + n", "date", "'2020-01-01'::date + n"],
  ["interval", "n * interval '1 day'", "interval", "n * interval '24 hours'"],
])("PV-49 a %s key is matched as PostgreSQL matches it", async ([type, key, childType, link]) => {
  const source = await createSource(`
    CREATE EXTENSION citext;
    ${type.includes("loose") ? LOOSE_COLLATION : ""};
    CREATE TABLE parent (key ${type} UNIQUE);
    CREATE TABLE child (id int PRIMARY KEY, key ${childType} REFERENCES parent (key));
    INSERT INTO parent SELECT ${key} FROM generate_series(1, 60) n;
    INSERT INTO child SELECT n, ${link} FROM generate_series(1, 60) n`);
  const { tables } = await fork(source.url, { sampleRate: 0.3 });

  expect(tables.find(({ table }) => table === "child")).toMatchObject({ nulled: 0, dropped: 0 });
  expect(tables.find(({ table }) => table === "parent")!.added).toBeGreaterThan(0);
});

test("PV-50 orphans under NOT VALID keys, references and one partition's key are mended", async () => {
  const source = await createSource(`
    CREATE TABLE users (id int PRIMARY KEY); INSERT INTO users VALUES (1);
    CREATE TABLE lax (id int, user_id int); INSERT INTO lax VALUES (1, 1), (2, 9);
    ALTER TABLE lax ADD FOREIGN KEY (user_id) REFERENCES users NOT VALID;
    CREATE TABLE loose (user_id text NOT NULL); INSERT INTO loose VALUES ('1'), ('9');
    CREATE TABLE split (part int, user_id int) PARTITION BY LIST (part);
    CREATE TABLE checked PARTITION OF split FOR VALUES IN (1);
    CREATE TABLE unchecked PARTITION OF split DEFAULT;
    INSERT INTO split VALUES (1, 9), (2, 9);
    ALTER TABLE checked ADD FOREIGN KEY (user_id) REFERENCES users NOT VALID`);
  const references = [{ table: "loose", columns: ["user_id"], parent: "users" }];
  const { location } = await fork(source.url, { settings: { references } });

  expect(await values(location, "SELECT user_id FROM lax ORDER BY id")).toEqual([1, null]);
  expect(await values(location, "TABLE loose")).toEqual(["1"]);
  expect(await values(location, "SELECT user_id FROM split ORDER BY part")).toEqual([null, 9]);
});

test("PV-50 a reference that dangles in the fork keeps it from going live", async () => {
  // The parent's key is computed from a column that redaction empties.
  const source = await createSource(`
    CREATE TABLE users (email text, size int GENERATED ALWAYS AS (length(email)) STORED);
    CREATE TABLE notes (size int); INSERT INTO users VALUES ('zoe@mail.example'); INSERT INTO notes VALUES (16)`);
  const references = [
    { table: "notes", columns: ["size"], parent: "users", parentColumns: ["size"] },
  ];

  expect(await failure(source.url, { redact: ["email"], settings: { references } })).toMatchObject({
    code: "CONSTRAINT_NOT_MET",
    message: expect.stringContaining('table "notes"'),
  });
});

test("PV-45 PV-46 writes and scans during the build change neither rows nor sample", async () => {
  const source = await createSource(`
    CREATE TABLE t (id int PRIMARY KEY, state text);
    INSERT INTO t SELECT n, 'before' FROM generate_series(1, 30000) n`);
  const summary = "SELECT count(*), sum(id), max(state) FROM t";
  const calm = await fork(source.url, { sampleRate: 0.25 });

  const other = await connect(source.url);
  // Making the fork's login waits for this lock, after sampling and before copying.
  const gate = await connect(server.url());
  await gate.query("BEGIN; LOCK pg_auth_members IN SHARE MODE");
  const building = fork(source.url, { sampleRate: 0.25 });
  await expect
    .poll(async () => (await other.query("SELECT FROM pg_locks WHERE NOT granted")).rowCount, {
      timeout: 30_000,
    })
    .toBe(1);
  await other.query("UPDATE t SET state = 'changed' WHERE id % 3 = 0; DELETE FROM t WHERE id < 99");
  await other.query("VACUUM t");
  await other.query("CREATE TABLE late (); SELECT FROM t OFFSET 15000 LIMIT 1");
  await gate.query("COMMIT");

  const { location } = await building;
  expect(await query(location, summary)).toEqual(await query(calm.location, summary));
  expect(await values(location, "SELECT to_regclass('late')")).toEqual([null]);
});

test("PV-43 reading the source spills none of it to temporary files", async () => {
  const source = await createSource(`
    CREATE TABLE t AS SELECT n, md5(n::text) AS email FROM generate_series(1, 100000) n`);
  await query(server.url(), `ALTER DATABASE "${source.name}" SET temp_file_limit = 0`);
  await expect(query(source.url, "TABLE t ORDER BY email")).rejects.toThrow("temp_file_limit");

  const { tables } = await fork(source.url, { redact: ["email"], sampleRate: 0.9 });
  expect(tables[0].kept).toBeGreaterThan(85_000);
});

test("a dry run reports what the fork would, and makes nothing", async () => {
  const source = await createSource("CREATE TABLE t AS SELECT generate_series(1, 99) AS id");
  const { address, request, target } = prepare(source.url, { sampleRate: 0.5 });

  const planned = await driver.plan(address, request);
  expect(await values(server.url(), `SELECT to_regrole('${target.name}')`)).toEqual([null]);
  expect(await driver.fork(address, request)).toMatchObject(planned);
});
