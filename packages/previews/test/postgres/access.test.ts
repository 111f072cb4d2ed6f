import { expect, onTestFinished, test } from "vitest";
import { startPostgres } from "../../../../test-support/postgres.js";
import { ADMIN, connect, createSource, driver, failure, fork, leftovers } from "./support.js";
import { prepare, query, server, useServer, values } from "./support.js";

useServer({ log_statement: "all" });

const USERS = "CREATE TABLE users (email text); INSERT INTO users VALUES ('zoe@mail.example');";
const into = (location: string, database: string) =>
  new URL(`/${encodeURIComponent(database)}`, location).href;
const openToAll = ({ url, name }) => query(url, `GRANT CONNECT ON DATABASE "${name}" TO PUBLIC`);
const waitFor = (sql: string) =>
  expect.poll(() => query(server.url(), sql), { timeout: 30_000 }).not.toEqual([]);

test("a fork's login owns its fork, and can reach neither the source nor another fork", async () => {
  const source = await createSource(`${USERS}
    CREATE FUNCTION whoami() RETURNS name SECURITY DEFINER LANGUAGE sql AS 'SELECT current_user';
    CREATE MATERIALIZED VIEW builder AS SELECT session_user::text`);
  const [one, other] = [await fork(source.url), await fork(source.url)];

  await query(one.location, "ALTER TABLE users ADD age int; CREATE TABLE added ()");
  expect(await values(one.location, "SELECT whoami()")).toEqual([one.target.name]);
  expect(await values(one.location, "TABLE builder")).toEqual([one.target.name]);
  for (const database of [source.name, other.target.name]) {
    await expect(query(into(one.location, database), "")).rejects.toThrow("permission denied");
  }
  await expect(query(one.location, `SET ROLE "${ADMIN.user}"`)).rejects.toThrow("denied");
  expect(server.log()).toContain("CREATE ROLE");
  expect(server.log()).not.toContain(new URL(one.location).password);
  expect(await driver.isFork({ kind: "postgres", location: one.location })).toBe(true);
  expect(await driver.isFork({ kind: "postgres", location: source.url })).toBe(false);
  await query(server.url(), `ALTER DATABASE ${one.target.name} RENAME TO kept`);
  expect(await driver.isFork({ kind: "postgres", location: server.url("kept") })).toBe(true);
  await query(server.url(), `ALTER DATABASE kept RENAME TO ${one.target.name}`);
});

test("where every login may connect to the source, the fork's reads no rows and is warned of", async () => {
  const source = await createSource(USERS);
  await openToAll(source);
  const { location, warnings } = await fork(source.url);

  await expect(query(into(location, source.name), "TABLE users")).rejects.toThrow("denied");
  expect(warnings.join()).toContain("REVOKE CONNECT");
});

test.for([
  ["GRANT SELECT (email) ON users TO PUBLIC", "public.users"],
  ["CREATE VIEW shown AS TABLE users; GRANT SELECT ON shown TO PUBLIC", "public.shown"],
  ["CREATE FUNCTION peek() RETURNS text SECURITY DEFINER LANGUAGE sql AS 'TABLE users'", "peek"],
])("no fork is made beside a source that every login could read: %s", async ([sql, name]) => {
  const source = await createSource(USERS + sql);
  await openToAll(source);

  // Another URL for the same server isolates nothing.
  for (const yard of [{}, { forkServer: server.url() }]) {
    expect(await failure(source.url, { yard })).toMatchObject({
      code: "FORK_NOT_ISOLATED",
      message: expect.stringContaining(name),
    });
  }
  expect(await leftovers()).toEqual([]);
});

test("with forkServer, the source needs only a login that can read", async (context) => {
  const elsewhere = await startPostgres(context);
  onTestFinished(() => elsewhere.stop());
  const source = await createSource(`${USERS} GRANT SELECT ON users TO PUBLIC;
    CREATE ROLE reader LOGIN PASSWORD 's3cret'`);
  await openToAll(source);
  const reader = server.url(source.name, { user: "reader", password: "s3cret" });

  expect(await failure(reader)).toMatchObject({
    code: "RIGHTS_MISSING",
    message: expect.stringContaining('"reader" needs CREATEDB and CREATEROLE'),
  });
  const { location, target } = await fork(reader, { yard: { forkServer: elsewhere.url() } });
  expect(await values(location, "TABLE users")).toEqual(["zoe@mail.example"]);
  expect(await leftovers()).toEqual([]);

  await elsewhere.halt();
  await expect(driver.teardown(target)).rejects.toMatchObject({ retryable: true });
  await elsewhere.restart();
  await driver.teardown(target);
  expect(await leftovers(elsewhere)).toEqual([]);
});

test("tables that the login may not read, or not wholly, are named", async () => {
  const source = await createSource(`${USERS}
    ALTER TABLE users ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY`);
  expect((await failure(source.url)).message).toMatch(/Row-level security.*"users"/);
  const { warnings, tables } = await fork(source.superuserUrl);
  expect(tables).toMatchObject([{ kept: 1 }]);
  expect(warnings.join()).toContain('forced on "users"');

  await query(source.superuserUrl, "CREATE TABLE private ()");
  expect(await failure(source.url)).toMatchObject({
    code: "RIGHTS_MISSING",
    message: expect.stringContaining('may not read "private"'),
  });
});

test("PV-21 teardown ends connections, and copes with what the fork's user did", async () => {
  const source = await createSource(USERS);
  await openToAll(source);
  const { location, target } = await fork(source.url);
  const inFork = await connect(location);
  await inFork.query(`ALTER DATABASE ${target.name} IS_TEMPLATE true`);
  await inFork.query("BEGIN; LOCK users");
  const inSource = await connect(into(location, source.name));
  await inSource.query("SELECT lo_create(0)");

  await driver.teardown(target);
  expect(await leftovers()).toEqual([]);
  await expect(inFork.query("SELECT")).rejects.toThrow(/connection/i);
  await expect(inSource.query("SELECT")).rejects.toThrow(/connection/i);
  expect(await values(source.url, "TABLE users")).toHaveLength(1);
});

test("PV-21 a fork is removed even if its source has gone", async () => {
  const source = await createSource(USERS);
  const { target } = await fork(source.url);
  await query(server.url(), `DROP DATABASE "${source.name}" WITH (FORCE)`);

  await driver.teardown(target);
  expect(await leftovers()).toEqual([]);
});

test("PV-21 a login and a database of the same name that are not ours stay", async () => {
  const source = await createSource(USERS);
  const { address, request, target } = prepare(source.url);
  await query(source.url, `CREATE ROLE ${target.name} ROLE CURRENT_USER`);
  await query(source.url, `CREATE DATABASE ${target.name} OWNER ${target.name}`);

  await expect(driver.fork(address, request)).rejects.toThrow("already exists");
  await driver.teardown(target);
  expect(await leftovers()).toHaveLength(2);
  await query(server.url(), `DROP DATABASE ${target.name}`);
  await query(server.url(), `DROP ROLE ${target.name}`);
});

test("PV-22 teardown ends a CREATE DATABASE whose client has gone", async () => {
  const source = await createSource(USERS);
  const gate = await connect(server.url());
  await gate.query("BEGIN; COMMENT ON DATABASE template0 IS 'held'");
  const cancel = new AbortController();
  const { address, request, target } = prepare(source.url, { signal: cancel.signal });
  const building = driver.fork(address, request);
  const creating = "SELECT FROM pg_stat_activity WHERE query LIKE 'CREATE DATABASE%'";
  await waitFor(creating);

  // As with a killed process, the server learns nothing but that the socket has closed.
  cancel.abort(new Error("stopped"));
  await expect(building).rejects.toThrow("stopped");
  expect(await query(server.url(), creating)).toHaveLength(1);
  await driver.teardown(target);
  expect(await query(server.url(), creating)).toEqual([]);
  await gate.query("ROLLBACK");
  expect(await leftovers()).toEqual([]);
});

test.for(["gathering", "sampling", "copying", "finishing"])(
  "PV-23 a build that is cancelled while %s stops, and leaves no session",
  async (phase) => {
    const source = await createSource(
      "CREATE TABLE t AS SELECT n, 'user' || n AS email FROM generate_series(1, 30000) n",
    );
    const cancel = new AbortController();
    const onProgress = (progress) => {
      if (progress.phase === phase && (progress.done > 0 || phase === "finishing")) {
        cancel.abort(new Error("stopped"));
      }
    };
    const options = { redact: ["email"], sampleRate: 0.9, signal: cancel.signal, onProgress };

    await expect(fork(source.url, options)).rejects.toThrow("stopped");
    await waitFor(`SELECT WHERE NOT EXISTS (
      SELECT FROM pg_stat_activity WHERE application_name LIKE 'holdfast%')`);
  },
);
