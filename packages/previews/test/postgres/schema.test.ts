import { expect, onTestFinished, test } from "vitest";
import { tempDir } from "../../../../test-support/files.js";
import { splitDump } from "../../src/yards/postgres/pg-dump.js";
import {
  createSource,
  dump,
  failure,
  filesOf,
  fork,
  query,
  server,
  useServer,
  values,
} from "./support.js";

useServer();

const RICH_SCHEMA = String.raw`
  CREATE EXTENSION citext; CREATE EXTENSION btree_gist;
  CREATE SCHEMA "Büro ""2""";
  CREATE TYPE mood AS ENUM ('fine', 'très bien');
  CREATE DOMAIN code AS varchar(5) NOT NULL CHECK (VALUE <> '');
  CREATE TABLE users (
    id int GENERATED ALWAYS AS IDENTITY PRIMARY KEY, nick citext UNIQUE, gone int,
    mood mood DEFAULT 'fine', tags text[], code code, twice int GENERATED ALWAYS AS (id * 2) STORED);
  ALTER TABLE users DROP gone;
  COMMENT ON TABLE users IS 'It''s
--
-- Name: x; Type: SERVER; Schema: -; Owner: -
--
\restrict not';
  CREATE UNIQUE INDEX ON users (lower(code)) WHERE id > 1;
  CREATE TABLE "Büro ""2"""."注文" (id serial PRIMARY KEY, "user" int REFERENCES users, during int4range,
    EXCLUDE USING gist ("user" WITH =, during WITH &&));
  CREATE TABLE events (id int, at date, user_id int NOT NULL REFERENCES users, PRIMARY KEY (id, at))
    PARTITION BY RANGE (at);
  CREATE TABLE events_old PARTITION OF events FOR VALUES FROM (MINVALUE) TO ('2020-01-01');
  CREATE TABLE events_new (user_id int NOT NULL, at date NOT NULL, id int NOT NULL);
  ALTER TABLE events ATTACH PARTITION events_new DEFAULT;
  CREATE TABLE animals (name text); CREATE TABLE dogs (breed text) INHERITS (animals);
  CREATE TABLE nothing (); CREATE UNLOGGED TABLE audit (what text);
  CREATE FUNCTION note() RETURNS trigger LANGUAGE plpgsql AS $f$ BEGIN
-- Name: y; Type: SERVER; Schema: -; Owner: -
    INSERT INTO audit VALUES ('added'); RETURN NEW; END $f$;
  CREATE FUNCTION head_count() RETURNS bigint LANGUAGE sql AS 'SELECT count(*) FROM public.users';
  CREATE FUNCTION is_fine(name text) RETURNS boolean LANGUAGE sql AS $$ SELECT 'fine'::mood = 'fine' $$;
  ALTER TABLE animals ADD CHECK (is_fine(name));
  CREATE VIEW nicks AS SELECT nick FROM users;
  INSERT INTO users (nick, tags, code) SELECT 'N' || n, ARRAY['a b', NULL, n::text], n FROM generate_series(1, 200) n;
  INSERT INTO "Büro ""2"""."注文" ("user", during) SELECT n, int4range(n, n + 3) FROM generate_series(1, 200) n;
  INSERT INTO events SELECT n, '2019-10-01'::date + n, n FROM generate_series(1, 200) n;
  INSERT INTO animals VALUES ('cat'); INSERT INTO dogs VALUES ('Rex', 'pug');
  INSERT INTO nothing SELECT FROM generate_series(1, 40);
  CREATE TRIGGER note AFTER INSERT ON users FOR EACH ROW EXECUTE FUNCTION note();
  CREATE MATERIALIZED VIEW totals AS SELECT head_count() AS heads;
  CREATE POLICY low ON users USING (id < 5); ALTER TABLE users ENABLE ROW LEVEL SECURITY;`;

test("PV-51 a whole fork dumps exactly as its source does, so no trigger fired", async () => {
  const source = await createSource(RICH_SCHEMA);
  const { location } = await fork(source.url);

  const flags = ["--no-owner", "--no-privileges"];
  expect(await dump(location, ...flags)).toBe(await dump(source.url, ...flags));
  await query(location, "INSERT INTO users (code) VALUES ('new')");
  expect(await values(location, "TABLE audit")).toEqual(["added"]);
});

test("PV-51 views that need a primary key are made after it, and unchecked rows still load", async () => {
  const source = await createSource(`
    CREATE TABLE t (id int PRIMARY KEY, name text); INSERT INTO t VALUES (1, 'a'), (2, '');
    ALTER TABLE t ADD CONSTRAINT named CHECK (name <> '') NOT VALID;
    CREATE MATERIALIZED VIEW grouped AS SELECT id, name FROM t GROUP BY id;
    CREATE VIEW over_it AS SELECT t.id, t.name FROM t, grouped GROUP BY t.id;
    COMMENT ON MATERIALIZED VIEW grouped IS 'late'`);
  const { location } = await fork(source.url);

  const flags = ["--no-owner", "--no-privileges"];
  expect(await dump(location, ...flags)).toBe(await dump(source.url, ...flags));
  expect(await values(location, "SELECT id FROM over_it ORDER BY id")).toEqual([1, 2]);
});

test("a server's lock_timeout does not fail a parent's ANALYZE while its heir is loaded", async () => {
  const source = await createSource(`
    CREATE TABLE parent (id int PRIMARY KEY, a int UNIQUE, b int UNIQUE);
    INSERT INTO parent SELECT n, n, n FROM generate_series(1, 5000) n;
    CREATE TABLE slow (CHECK (pg_sleep(2) IS NOT NULL)) INHERITS (parent);
    INSERT INTO slow VALUES (0, 0, 0)`);
  await query(server.url(), "ALTER ROLE ALL SET lock_timeout = 500");
  onTestFinished(async () => {
    await query(server.url(), "ALTER ROLE ALL RESET ALL");
  });

  const { location } = await fork(source.url);

  expect(await values(location, "SELECT count(*)::int FROM parent")).toEqual([5001]);
});

test("PV-44 a sample has its own views, generated columns and statistics", async () => {
  const source = await createSource(RICH_SCHEMA);
  const { location, tables } = await fork(source.url, { sampleRate: 0.3 });

  const { kept } = tables.find(({ table }) => table === "users")!;
  expect(kept).toBeGreaterThan(30);
  expect(kept).toBeLessThan(150);
  expect(tables.map(({ table }) => table)).toContain('Büro "2".注文');
  expect(tables.find(({ table }) => table === "events")).toMatchObject({ mode: "owned" });
  expect(await values(location, "SELECT heads::int FROM totals")).toEqual([kept]);
  const rightRows = "SELECT count(*)::int FROM users WHERE twice = 2 * id";
  expect(await values(location, rightRows)).toEqual([kept]);
  const analysed = `SELECT DISTINCT tablename FROM pg_stats WHERE tablename IN ('users', 'totals')`;
  expect(await values(location, analysed)).toHaveLength(2);
});

test("PV-43 PV-44 redacted words leave search columns, views and statistics", async () => {
  const source = await createSource(`
    CREATE TABLE people (id int PRIMARY KEY, surname text, bio text, built_in tsvector,
      custom tsvector NOT NULL, stored tsvector GENERATED ALWAYS AS (to_tsvector('simple', surname)) STORED);
    CREATE TRIGGER keep BEFORE INSERT ON people FOR EACH ROW
      EXECUTE FUNCTION tsvector_update_trigger(built_in, 'pg_catalog.simple', surname, bio);
    INSERT INTO people (id, surname, bio, custom) VALUES (1, 'Featherstone', 'likes sailing', 'featherstone');
    CREATE MATERIALIZED VIEW loud AS SELECT upper(surname) FROM people; ANALYZE`);
  const { location, target, warnings } = await fork(source.url, { redact: ["surname"] });

  expect(await query(location, "SELECT built_in, custom, stored FROM people")).toEqual([
    { built_in: "'likes':1 'sailing':2", custom: "", stored: null },
  ]);
  expect(warnings.join()).toContain('"people.custom" is empty');
  expect((await filesOf(source.name)).toString("latin1")).toMatch(/featherstone/i);
  expect(/featherstone/i.test((await filesOf(target.name)).toString("latin1"))).toBe(false);
});

test("PV-52 sequences resume past both the source's position and the fork's values", async () => {
  const source = await createSource(`
    CREATE TABLE ahead (id serial); SELECT setval('ahead_id_seq', 9007199254740993 / 1e7::bigint);
    CREATE TABLE behind (id bigint GENERATED BY DEFAULT AS IDENTITY); INSERT INTO behind VALUES (9007199254740993);
    CREATE SEQUENCE down INCREMENT -1; CREATE TABLE falling (id int DEFAULT nextval('down'));
    INSERT INTO falling VALUES (-7), (3);
    CREATE SEQUENCE unused START 5; CREATE SEQUENCE free; SELECT nextval('free')`);
  const { location } = await fork(source.url);

  const names = "'{ahead_id_seq, behind_id_seq, down, unused, free}'::regclass[]";
  expect(await values(location, `SELECT nextval(unnest(${names}))`)).toEqual([
    "900719926",
    "9007199254740994",
    "-8",
    "5",
    "2",
  ]);
});

test("PV-51 credentials and replication stay behind, and what is left out is named", async () => {
  const source = await createSource("CREATE TABLE t (id int); SELECT lo_from_bytea(0, 'a photo')");
  await query(
    source.superuserUrl,
    `CREATE EXTENSION postgres_fdw; CREATE SERVER crm FOREIGN DATA WRAPPER postgres_fdw;
     CREATE USER MAPPING FOR PUBLIC SERVER crm OPTIONS (password 'remote-password');
     CREATE FOREIGN TABLE leads (id int) SERVER crm; COMMENT ON FOREIGN TABLE leads IS 'remote';
     CREATE VIEW lead_ids AS TABLE leads; CREATE PUBLICATION everything FOR ALL TABLES;
     ALTER DATABASE "${source.name}" SET app.jwt = 'remote-password';
     ALTER DATABASE "${source.name}" SET search_path = "a b", public`,
  );
  const { location, target, warnings } = await fork(source.superuserUrl);

  expect(await values(location, "TABLE lead_ids")).toEqual([]);
  expect(await values(location, "TABLE pg_publication")).toEqual([]);
  expect(await values(location, "SHOW search_path")).toEqual(['"a b", public']);
  expect(await values(location, "SELECT current_setting('app.jwt', true)")).toEqual([null]);
  expect((await filesOf(target.name)).includes("remote-password")).toBe(false);
  for (const named of ['server "crm"', '"leads" is an empty table', "Large objects", "app.jwt"]) {
    expect(warnings.join()).toContain(named);
  }
});

test("PV-51 tables in the schema named after the source's login are found in the fork", async () => {
  const source = await createSource(`
    CREATE SCHEMA AUTHORIZATION CURRENT_USER; CREATE TABLE mine AS SELECT 7 AS id`);

  expect(await values((await fork(source.url)).location, "TABLE mine")).toEqual([7]);
});

test("PV-51 an object that cannot be carried fails by name, unless it is omitted", async () => {
  const source = await createSource("CREATE TABLE t (id int)");
  await query(
    source.superuserUrl,
    `CREATE EXTENSION pg_buffercache;
     CREATE FUNCTION watch() RETURNS event_trigger LANGUAGE plpgsql AS 'BEGIN END';
     CREATE EVENT TRIGGER watcher ON sql_drop EXECUTE FUNCTION watch()`,
  );
  const omitting = (...omitObjects: string[]) => ({ yard: { omitObjects } });

  expect(await failure(source.url)).toMatchObject({
    code: "OBJECT_NOT_CARRIED",
    message: expect.stringContaining('event trigger "watcher"'),
  });
  expect(await failure(source.url, omitting("watcher"))).toMatchObject({
    code: "OBJECT_NOT_CARRIED",
    message: expect.stringContaining('extension "pg_buffercache"'),
  });
  expect((await failure(source.url, omitting("watcher", "typo"))).message).toContain("typo");
  const { warnings } = await fork(source.url, omitting("Watcher", "pg_buffercache"));
  expect(warnings).toContain('The fork has no extension "pg_buffercache".');
});

test("PV-51 a dump's psql commands and newer settings are not sent to the server", () => {
  const script = String.raw`\restrict abc
SET transaction_timeout = 0;
SET standard_conforming_strings = on;
-- Name: t; Type: TABLE; Schema: public; Owner: -
CREATE TABLE t ();
\unrestrict abc`;

  expect(splitDump(script).map(({ sql }) => sql.trim())).toEqual([
    "SET standard_conforming_strings = on;",
    "CREATE TABLE t ();",
  ]);
});

test("PV-37 PV-41 members and copies are found in arrays, composites, hstore and XML", async () => {
  const { url } = await createSource(String.raw`
    CREATE EXTENSION hstore;
    CREATE TYPE pair AS (label text, who text);
    CREATE TABLE users (name text, ip inet, token uuid, cards jsonb[]);
    INSERT INTO users VALUES ('Seán "Sly" O''Brien & Co', '10.20.30.40', gen_random_uuid(),
      ARRAY['{"holder": "card-holder-1"}'::jsonb]);
    CREATE TABLE events AS SELECT
      ARRAY[name, NULL, 'a "b"', 'of ssn-000-1111', 'card-holder-1'] AS names,
      ROW('to', name)::pair AS pair, hstore('to', name) AS tags, xmlelement(NAME a, name) AS xml,
      ARRAY[ip, '10.0.0.1'] AS ips, ARRAY[token] AS tokens,
      ARRAY['{"ssn": "ssn-000-1111", "n": 1}'::jsonb] AS payloads
    FROM users;`);
  const [token] = await values(url, "SELECT token FROM users");

  const { location } = await fork(url, { redact: ["name", "ip", "token", "cards", "ssn"] });

  const [event] = await query(location, "SELECT * FROM events");
  const handle = expect.stringMatching(/^(of )?\w{8}$/);
  expect(event).toMatchObject({
    names: [handle, null, 'a "b"', handle, handle],
    ips: [expect.stringMatching(/^2[45]\d\./), "10.0.0.1"],
    payloads: [{ n: 1 }],
  });
  expect(JSON.stringify(event)).not.toMatch(new RegExp(`Brien|ssn|${String(token)}`));
});

test("PV-43 a redacted value in the schema is warned of, and an enum keeps its label", async () => {
  const { url } = await createSource(`
    CREATE TYPE status AS ENUM ('cancelled');
    CREATE TABLE users (note text, status status, history status[]);
    INSERT INTO users VALUES ('cancelled', 'cancelled', '{cancelled}'), ('ann@example.test', NULL, NULL);
    CREATE VIEW staff AS SELECT * FROM users WHERE note = 'ann@example.test';
    COMMENT ON TABLE users IS 'Ask ann@example.test';`);

  const { location, warnings } = await fork(url, { redact: ["note"] });

  expect(await values(location, "SELECT max(status::text || history::text) FROM users")).toEqual([
    "cancelled{cancelled}",
  ]);
  expect(warnings[0]).toContain(
    'of type "public.status", comment "public.TABLE users", view "public.staff".',
  );
});

test("pg_dump is looked for with the variables that are given, not the process's", async () => {
  const { url } = await createSource("CREATE TABLE users (id int)");
  const error = await failure(url, { yard: { env: { PATH: tempDir() } } });
  expect(error.code).toBe("PROGRAM_MISSING");
});
