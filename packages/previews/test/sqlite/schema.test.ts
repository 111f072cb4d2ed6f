import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { sqliteDriver } from "../../src/yards/sqlite/driver.js";
import { connect, createSource, failure, fork, numbers, requestOf } from "./helpers.js";

const OBJECTS = "SELECT type, name, tbl_name, sql FROM sqlite_schema ORDER BY name";

/** Adds an object as a program with its own extensions would have. */
const withForeignObject = (type: string, name: string, root: string, sql: string) =>
  createSource(`
    CREATE TABLE t (a TEXT); CREATE INDEX stub ON t (a); CREATE TABLE other (a);
    PRAGMA writable_schema = ON;
    INSERT INTO sqlite_schema VALUES ('${type}', '${name}', '${type === "index" ? "t" : name}',
      coalesce((SELECT rootpage FROM sqlite_schema WHERE name = '${root}'), 0), '${sql}');
    DELETE FROM sqlite_schema WHERE name = '${root}';`);

test("PV-51: every kind of object carries over, and no trigger fires", async () => {
  const source = createSource(`
    CREATE TABLE items (
      id INTEGER PRIMARY KEY, code TEXT NOT NULL UNIQUE COLLATE NOCASE,
      price REAL DEFAULT 1.5 CHECK (price > 0), extra ANY) STRICT;
    CREATE TABLE audit (what TEXT DEFAULT "a string in double quotes");
    CREATE TABLE pairs (a, b, PRIMARY KEY (b, a)) WITHOUT ROWID;
    CREATE INDEX cheap ON items (price DESC) WHERE price < 2;
    CREATE UNIQUE INDEX by_code ON items (upper(code));
    CREATE VIEW outer_view AS SELECT * FROM inner_view;
    CREATE VIEW inner_view AS SELECT code FROM items;
    INSERT INTO items VALUES (1, 'a', 1, '007'), (2, 'b', 3, 7);
    INSERT INTO pairs VALUES (1, 2);
    CREATE TRIGGER logged AFTER INSERT ON items BEGIN INSERT INTO audit VALUES (new.code); END;
    CREATE TRIGGER through INSTEAD OF INSERT ON inner_view
      BEGIN INSERT INTO items (code) VALUES (new.code); END;
    PRAGMA user_version = 42; PRAGMA application_id = -7;`);

  const made = await fork(source);

  expect(made.rows(OBJECTS)).toEqual(connect(source).rows(OBJECTS));
  expect(made.column("SELECT extra FROM items")).toEqual(["007", 7]);
  expect(made.column("SELECT * FROM outer_view")).toEqual(["a", "b"]);
  expect(made.rows("SELECT * FROM audit")).toEqual([]);
  made.database.exec("INSERT INTO inner_view VALUES ('c')");
  expect(made.column("SELECT * FROM audit")).toEqual(["c"]);
  expect([made.value("PRAGMA user_version"), made.value("PRAGMA application_id")]).toEqual([
    42, -7,
  ]);
});

test("the page size, auto-vacuum and WAL mode carry over", async () => {
  const made = await fork(
    createSource(`PRAGMA page_size = 1024; PRAGMA auto_vacuum = 2; PRAGMA journal_mode = WAL;
      CREATE TABLE t (a)`),
  );
  const pragmas = ["page_size", "auto_vacuum", "journal_mode"];
  expect(pragmas.map((pragma) => made.value(`PRAGMA ${pragma}`))).toEqual([1024, 2, "wal"]);
});

test("PV-51: rows keep their rowids, also under a column of that name", async () => {
  const source = createSource(`
    CREATE TABLE plain (a); CREATE TABLE named (RowId TEXT, a);
    CREATE TABLE backwards (id INTEGER PRIMARY KEY DESC);
    INSERT INTO plain (rowid, a) VALUES (-9223372036854775808, 1), (5, 1), (9223372036854775807, 2);
    INSERT INTO named (_rowid_, rowid, a) VALUES (70, 'x', 1), (90, 'x', 2);
    INSERT INTO backwards (rowid, id) VALUES (3, 8);`);

  const made = await fork(source, { redact: ["named.a"] });

  const ends = ["-9223372036854775808", "5", "9223372036854775807"];
  expect(made.column("SELECT rowid || '' FROM plain")).toEqual(ends);
  expect(made.rows("SELECT _rowid_, rowid, a FROM named")).toEqual([
    [70, "x", null],
    [90, "x", null],
  ]);
  expect(made.rows("SELECT rowid, id FROM backwards")).toEqual([[3, 8]]);
});

test("PV-53: a long table without rowids is read once, whichever way its key runs", async () => {
  const source = createSource(`
    CREATE TABLE t (a TEXT, b INT, c BLOB, email TEXT,
      PRIMARY KEY (a COLLATE NOCASE DESC, b, c DESC)) WITHOUT ROWID;
    ${numbers(20_000)} INSERT INTO t
      SELECT substr('aAbBC', 1 + i % 5, 1), i % 7, CAST(i || '' AS BLOB), 'x' FROM n;`);
  const all = "SELECT a || b || hex(c) FROM t ORDER BY 1";

  const whole = await fork(source, { redact: ["email"] });
  const part = await fork(source, { sampleRate: 0.1 });

  expect(whole.column(all)).toEqual(connect(source).column(all));
  expect(part.value("SELECT count(*) FROM t")).toBe(part.tables[0].kept);
});

test("PV-44: generated columns and statistics come from the fork's rows", async () => {
  const source = createSource(`
    CREATE TABLE users (id INTEGER PRIMARY KEY, email TEXT, team TEXT,
      loud AS (upper(email)) STORED, doc AS (json_array(id)) VIRTUAL UNIQUE);
    CREATE INDEX by_email ON users (email); CREATE INDEX by_team ON users (team);
    ${numbers(200)} INSERT INTO users SELECT i, 'user' || i || '@example.test', 't' FROM n;
    CREATE TABLE uses (doc REFERENCES users (doc)); INSERT INTO uses SELECT doc FROM users;
    ANALYZE;`);

  const made = await fork(source, { redact: ["email"], sampleRate: 0.3 });

  const users = Number(made.value("SELECT count(*) FROM users"));
  expect(made.value("SELECT count(*) FROM uses")).toBeGreaterThan(0);
  expect(made.value("SELECT stat FROM sqlite_stat1 WHERE idx = 'by_team'")).toBe(
    `${users} ${users}`,
  );
  expect(readFileSync(made.location, "latin1")).not.toMatch(/@example\.test/i);
});

test("PV-52: AUTOINCREMENT resumes above the source's position and the fork's largest id", async () => {
  const table = (name: string) => `CREATE TABLE ${name} (id INTEGER PRIMARY KEY AUTOINCREMENT);
    INSERT INTO ${name} VALUES (1), (500);`;
  const source = createSource(`${["ahead", "behind", "emptied"].map(table).join("")}
    DELETE FROM ahead WHERE id = 500; UPDATE sqlite_sequence SET seq = 2 WHERE name = 'behind';`);

  const made = await fork(source, { settings: { exclude: ["emptied"] } });

  for (const name of ["ahead", "behind", "emptied"]) {
    expect(made.value(`INSERT INTO ${name} DEFAULT VALUES RETURNING id`)).toBe(501);
  }
});

test.for([
  ["table", "vectors", "", "CREATE VIRTUAL TABLE vectors USING vec0(a)", "vec0"],
  ["table", "words", "", "CREATE VIRTUAL TABLE words USING fts5(a, tokenize=jieba)", "jieba"],
  ["table", "names", "other", "CREATE TABLE names (a COLLATE german)", "german"],
  ["table", "checked", "other", "CREATE TABLE checked (a CHECK (is_iban(a)))", "is_iban"],
  ["index", "sounds", "stub", "CREATE INDEX sounds ON t (metaphone(a))", "metaphone"],
])("PV-51: the %s %s is named with what it needs, in a dry run too", async (row) => {
  const [type, name, root, sql, lacking] = row;
  const location = withForeignObject(type, name, root, sql);
  const expected = {
    code: "OBJECT_NOT_CARRIED",
    message: expect.stringMatching(`${type} "${name}".*${lacking}`),
  };

  expect(await failure(location)).toMatchObject(expected);
  await expect(sqliteDriver.plan({ kind: "sqlite", location }, requestOf())).rejects.toMatchObject(
    expected,
  );
});

test("PV-51: a table whose rowid has no name left is named", async () => {
  expect(await failure(createSource("CREATE TABLE odd (rowid, _rowid_, oid)"))).toMatchObject({
    code: "OBJECT_NOT_CARRIED",
    message: expect.stringContaining('table "odd"'),
  });
});

test("PV-40: a declared length bounds handles", async () => {
  const source = createSource(`
    CREATE TABLE t (phone NVARCHAR( 12 ) NOT NULL UNIQUE);
    ${numbers(300)} INSERT INTO t SELECT '+47 55' || (1000 + i) FROM n;`);

  const made = await fork(source, { redact: ["phone"] });

  expect(made.value("SELECT count(*) FROM t WHERE length(phone) <= 12")).toBe(300);
  expect(made.value("SELECT count(*) FROM t WHERE phone LIKE '+47%'")).toBe(0);
});

test("PV-38: a column under a unique index on an expression gets handles", async () => {
  const source = createSource(`
    CREATE TABLE t ("e mail" TEXT, lower TEXT); INSERT INTO t VALUES ('ann@example.test', 'x');
    CREATE UNIQUE INDEX one ON t (lower([E Mail]) /* not lower */);`);

  const made = await fork(source, { redact: ["e mail", "lower"] });

  expect(made.tables[0].redactions).toEqual([
    { column: "e mail", action: "handle" },
    { column: "lower", action: "null" },
  ]);
});

test("PV-40: a constraint that a handle cannot meet is named, without the value", async () => {
  const source = createSource(`
    CREATE TABLE t (email TEXT NOT NULL CONSTRAINT is_ours CHECK (email LIKE '%@corp.test'));
    INSERT INTO t VALUES ('annabel@corp.test');`);

  const error = await failure(source, { redact: ["email"] });

  expect(error.code).toBe("CONSTRAINT_NOT_MET");
  expect(error.message).toMatch(/"t".*is_ours/);
  expect(error.message).not.toContain("annabel");
});

test("ON CONFLICT IGNORE loses no row in silence", async () => {
  const source = createSource(`
    CREATE TABLE t (email TEXT, known AS (email IS NULL OR email) UNIQUE ON CONFLICT IGNORE);
    INSERT INTO t VALUES ('0'), ('1');`);

  expect(await failure(source, { redact: ["email"] })).toMatchObject({
    code: "CONSTRAINT_NOT_MET",
  });
});
