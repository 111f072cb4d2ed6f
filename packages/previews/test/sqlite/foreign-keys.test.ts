import { expect, test } from "vitest";
import { checkForeignKeys } from "../../src/yards/sqlite/foreign-keys.js";
import { fileUrl } from "../../src/yards/sqlite/source.js";
import { SqliteThread } from "../../src/yards/sqlite/thread.js";
import { connect, createSource, fork, numbers } from "./helpers.js";

const KEYS = [
  "7",
  "7.0",
  "'7'",
  "'07'",
  "' 7'",
  "'7x'",
  "x'37'",
  "'ann'",
  "'ANN'",
  "'ann  '",
  "'é'",
  "'É'",
  "0.1 + 0.2",
  "0.3",
  "9007199254740992",
  "9007199254740993",
  "9007199254740992.0",
  "CAST(x'41e9' AS TEXT)",
  "CAST(x'41e8' AS TEXT)",
];
const PARENT_KEYS = ["7", "'ann'", "'é'", "0.3", "9007199254740992", "CAST(x'41e9' AS TEXT)"];
const CHILD_TYPES = ["INTEGER", "TEXT", "REAL", "", "TEXT COLLATE NOCASE"];

test.for(["INT", "REAL", "TEXT", "BLOB", "TEXT COLLATE NOCASE", "TEXT COLLATE RTRIM"])(
  "PV-50: under a parent key of %s, exactly the rows that SQLite calls orphans are dropped",
  async (type) => {
    const rows = (keys: string[]) => keys.map((key) => `(${key})`).join();
    const children = CHILD_TYPES.map(
      (childType, at) => `CREATE TABLE c${at} (k ${childType} NOT NULL REFERENCES p (k));
        INSERT INTO c${at} VALUES ${rows(KEYS)};`,
    );
    const source = createSource(`CREATE TABLE p (k ${type} UNIQUE);
      INSERT INTO p VALUES ${rows(PARENT_KEYS)}; ${children.join("")}`);

    const made = await fork(source);

    const original = connect(source);
    for (const at of CHILD_TYPES.keys()) {
      const sound = original.column(`SELECT rowid FROM c${at}
        EXCEPT SELECT rowid FROM pragma_foreign_key_check('c${at}')`);
      expect(made.column(`SELECT rowid FROM c${at}`)).toEqual(sound);
    }
  },
);

test("PV-49: parents are found by implicit columns and names in another case", async () => {
  const source = createSource(`
    CREATE TABLE Parent (a INT, b TEXT, Code TEXT UNIQUE, PRIMARY KEY (b, a));
    CREATE TABLE child (x, y, z, FOREIGN KEY (X, Y) REFERENCES PARENT,
      FOREIGN KEY (z) REFERENCES parent (CODE));
    ${numbers(200)} INSERT INTO Parent SELECT i, 'b' || i % 9, 'c' || i FROM n;
    INSERT INTO child SELECT b, a, 'c' || (201 - a) FROM Parent;
    INSERT INTO child VALUES ('no such parent', NULL, NULL);`);

  const made = await fork(source, { sampleRate: 0.1, settings: { keepAll: ["child"] } });

  expect(made.value("SELECT count(*) FROM Parent")).toBe(200);
  expect(made.value("SELECT count(x) FROM child")).toBe(201);
});

test("PV-38: keys that match only by collation or affinity still match as handles", async () => {
  const source = createSource(`
    CREATE TABLE users (email TEXT COLLATE NOCASE PRIMARY KEY, ssn INT UNIQUE, pin TEXT UNIQUE);
    CREATE TABLE cards (owner TEXT REFERENCES users, ssn TEXT REFERENCES users (ssn),
      pin INT REFERENCES users (pin));
    INSERT INTO users VALUES ('ann@example.test', 123456789, '4321');
    INSERT INTO cards VALUES ('ANN@Example.test', '123456789', 4321);`);

  const made = await fork(source, { redact: ["email", "users.ssn", "users.pin"] });

  const [card] = made.rows("SELECT lower(owner), ssn || '', pin || '' FROM cards");
  expect(card).not.toContain(null);
  expect(card.join()).not.toMatch(/ann@|^123456789$/);
});

test("PV-50: a missing or excluded parent nulls a reference, or drops the row", async () => {
  const source = createSource(`
    CREATE TABLE secrets (id INTEGER PRIMARY KEY); INSERT INTO secrets VALUES (1);
    CREATE TABLE loose (a REFERENCES secrets, b REFERENCES vanished); INSERT INTO loose VALUES (1, 1);
    CREATE TABLE bound (id INTEGER PRIMARY KEY REFERENCES secrets); INSERT INTO bound VALUES (1);
    CREATE TABLE below (a NOT NULL REFERENCES bound); INSERT INTO below VALUES (1);`);

  const made = await fork(source, { settings: { exclude: ["secrets"] } });

  expect(made.rows("SELECT * FROM loose")).toEqual([[null, null]]);
  expect(made.rows("SELECT * FROM bound UNION ALL SELECT * FROM below")).toEqual([]);
});

test("PV-49: `references` are followed like declared keys", async () => {
  const source = createSource(`CREATE TABLE users (login TEXT); CREATE TABLE posts (author TEXT);
    ${numbers(100)} INSERT INTO users SELECT 'u' || i FROM n;
    INSERT INTO posts SELECT login FROM users UNION ALL SELECT 'nobody';`);
  const references = [
    { table: "posts", columns: ["author"], parent: "users", parentColumns: ["login"] },
  ];

  const made = await fork(source, {
    sampleRate: 0.1,
    settings: { references, keepAll: ["posts"] },
  });

  expect(made.value("SELECT count(*) FROM users")).toBe(100);
  expect(made.rows("SELECT count(*), count(author) FROM posts")).toEqual([[101, 100]]);
});

test("PV-50: the last check names a key that dangles, though no schema declares it", async () => {
  const path = createSource(`CREATE TABLE p (k TEXT); CREATE TABLE c (k INT);
    INSERT INTO p VALUES ('07'); INSERT INTO c VALUES (7);`);
  const key = { name: "c(k)", columns: ["k"], parent: "p", parentColumns: ["k"] };
  const table = { rows: 1, columns: [], primaryKey: [], uniqueKeys: [] };
  const tables = [
    { ...table, name: "p", foreignKeys: [] },
    { ...table, name: "c", foreignKeys: [key] },
  ];
  const thread = new SqliteThread();

  const check = checkForeignKeys(thread.connect(fileUrl(path, "ro")), { tables });

  await expect(check.finally(() => thread.stop())).rejects.toMatchObject({
    code: "CONSTRAINT_NOT_MET",
    message: expect.stringContaining("c(k)"),
  });
});
