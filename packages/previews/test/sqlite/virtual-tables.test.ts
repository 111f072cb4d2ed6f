import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { connect, createSource, failure, fork, numbers, prepareFork } from "./helpers.js";

const POSTS = `
  CREATE TABLE posts (id INTEGER PRIMARY KEY, email TEXT, body TEXT);
  ${numbers(200)} INSERT INTO posts
    SELECT 2 * i, 'zqsecret' || (1000 + i), 'hello from zqsecret' || (1000 + i) FROM n;`;
const REQUEST = { redact: ["email"], sampleRate: 0.3 };
const HITS = "SELECT rowid FROM search WHERE search MATCH 'hello' ORDER BY 1";

test.for(["fts3", "fts4", "fts5"])(
  "PV-44: an %s table is sampled and indexed anew",
  async (fts) => {
    const source = createSource(`${POSTS}
    CREATE VIRTUAL TABLE search USING ${fts}(body);
    INSERT INTO search (rowid, body) SELECT id, body FROM posts;`);

    const made = await fork(source, REQUEST);

    const { kept } = made.tables.find(({ table }) => table === "search")!;
    expect(made.tables.map(({ table }) => table).sort()).toEqual(["posts", "search"]);
    expect(kept).toBeLessThan(100);
    expect(made.column(HITS).filter((id) => id % 2 === 0)).toHaveLength(kept);
    expect(readFileSync(made.location).includes("zqsecret")).toBe(false);
  },
);

test.for([
  ["fts5(body, content = 'posts', content_rowid = id)", ""],
  ["fts4(content=[posts], body)", ""],
  ["fts5(body, content=shown, content_rowid=id)", "CREATE VIEW shown AS SELECT * FROM posts;"],
])("PV-44: %s is rebuilt from the fork's rows", async ([using, before]) => {
  const source = createSource(`${POSTS} ${before}
    CREATE VIRTUAL TABLE search USING ${using}; INSERT INTO search (search) VALUES ('rebuild');`);

  const made = await fork(source, REQUEST);

  expect(made.column(HITS)).toEqual(made.column("SELECT id FROM posts"));
  expect(readFileSync(made.location).includes("zqsecret")).toBe(false);
});

test("a table that is only named like a shadow table is copied", async () => {
  const made = await fork(
    createSource(`
      CREATE TABLE search_content (body); INSERT INTO search_content VALUES ('hello');
      CREATE VIRTUAL TABLE search USING fts5(body, content=search_content);`),
  );
  expect(made.column(HITS)).toEqual([1]);
});

test.for(["fts4", "fts5"])("PV-44: a contentless %s index is named, or left empty", async (fts) => {
  const source = createSource(`${POSTS}
    CREATE VIRTUAL TABLE search USING ${fts}(body, content="");
    INSERT INTO search (rowid, body) SELECT id, body FROM posts;`);

  expect(await failure(source, REQUEST)).toMatchObject({
    code: "OBJECT_NOT_CARRIED",
    message: expect.stringMatching(/"search".*contentless.*"exclude"/),
  });
  // Not `fork`: SQLite cannot check the integrity of a contentless FTS4 table.
  const made = await prepareFork(source).build({ ...REQUEST, settings: { exclude: ["Search"] } });
  expect(connect(made.location).column(HITS)).toEqual([]);
});

test.for(["fts5(body, who)", "fts5(body, who, content='')", "fts4(body, who)"])(
  "PV-44: %s, which a trigger fills, is rebuilt as the trigger would",
  async (using) => {
    const source = createSource(`${POSTS}
      CREATE VIRTUAL TABLE search USING ${using};
      INSERT INTO search (rowid, body, who) SELECT id, body, upper(email) FROM posts;
      CREATE TRIGGER indexed AFTER INSERT ON main.[posts] WHEN new.id > 100 BEGIN
        INSERT INTO "Search" (rowid, body, who) -- values (are) below
          VALUES (NEW.rowid, trim(new.body || ')'), upper(new.email));
      END;
      CREATE TRIGGER gone AFTER DELETE ON posts BEGIN DELETE FROM search WHERE rowid = old.id; END;`);

    const made = await fork(source, REQUEST);

    expect(made.column(HITS)).toEqual(made.column("SELECT id FROM posts WHERE id > 100"));
    expect(readFileSync(made.location, "latin1")).not.toMatch(/zqsecret/i);
  },
);

test("an index with a less plain trigger follows its table once `references` ties them", async () => {
  const source = createSource(`${POSTS}
    CREATE VIRTUAL TABLE search USING fts5(body);
    INSERT INTO search (rowid, body) SELECT id, body FROM posts;
    CREATE TRIGGER indexed AFTER INSERT ON posts
      BEGIN INSERT INTO search (rowid, body) SELECT id, body FROM posts WHERE id = new.id; END;`);
  const references = [{ table: "search", columns: ["rowid"], parent: "posts" }];

  const untied = await fork(source, REQUEST);
  const tied = await fork(source, { ...REQUEST, settings: { references } });

  expect(untied.warnings.join()).toMatch(/"search".*"references"/);
  expect(tied.warnings.join()).not.toContain('"references"');
  expect(tied.column(HITS)).toEqual(tied.column("SELECT id FROM posts"));
});

test("PV-51: languages, ranking and tables that show an index carry over", async () => {
  const made = await fork(
    createSource(`
      CREATE VIRTUAL TABLE old USING fts4(body, languageid="lang");
      INSERT INTO old (body, lang) VALUES ('hallo', 3);
      CREATE VIRTUAL TABLE search USING fts5(body); INSERT INTO search VALUES ('hello');
      INSERT INTO search (search, rank) VALUES ('rank', 'bm25(10.0)');
      CREATE VIRTUAL TABLE terms USING fts5vocab(search, row);`),
  );

  expect(made.column("SELECT body FROM old WHERE old MATCH 'hallo' AND lang = 3")).toHaveLength(1);
  expect(made.value("SELECT v FROM search_config WHERE k = 'rank'")).toBe("bm25(10.0)");
  expect(made.column("SELECT term FROM terms")).toEqual(["hello"]);
});

test("PV-51: spatial indexes are sampled, redacted and built anew", async () => {
  const source = createSource(`
    CREATE VIRTUAL TABLE boxes USING rtree(id, x0, x1, +email);
    ${numbers(300)} INSERT INTO boxes SELECT 7 * i, (i * 37 % 300) / 3.0, 200.1, 'x@y.test' FROM n;
    CREATE VIRTUAL TABLE shapes USING geopoly(label);
    INSERT INTO shapes (rowid, _shape, label) VALUES (9, '[[0,0],[2,0],[1,2],[0,0]]', 'roof');`);

  const made = await fork(source, { ...REQUEST, settings: { keepAll: ["shapes"] } });

  const boxes = made.rows("SELECT id, x0, x1, email FROM boxes WHERE x1 > 100");
  expect(boxes).toHaveLength(made.tables.find(({ table }) => table === "boxes")!.kept);
  expect(boxes.length).toBeGreaterThan(50);
  const original = connect(source).rows("SELECT id, x0, x1, NULL FROM boxes");
  expect(original).toEqual(expect.arrayContaining(boxes));
  const inside = "SELECT rowid, label FROM shapes WHERE geopoly_contains_point(_shape, 1, 1)";
  expect(made.rows(inside)).toEqual([[9, "roof"]]);
});
