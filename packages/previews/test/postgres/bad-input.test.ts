import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { freePort } from "../../../../test-support/ports.js";
import { ADMIN, connect, createSource, driver, failure, fork, leftovers } from "./support.js";
import { query, server, useServer } from "./support.js";

useServer();

const USERS = "CREATE TABLE users (id int);";

function scratch() {
  const dir = mkdtempSync(join(tmpdir(), "holdfast-pg-dump-"));
  onTestFinished(() => rmSync(dir, { recursive: true }));
  return dir;
}

function script(text: string) {
  const path = join(scratch(), "pg_dump");
  writeFileSync(path, `#!/bin/sh\n${text}`, { mode: 0o755 });
  return path;
}

test("an unreachable server, a wrong password and a missing database are told apart", async () => {
  // The forks' server is a good one, so that the teardown after each test has something to ask.
  const yard = { forkServer: server.url() };
  const cases = [
    [`postgres://me:s3cret@127.0.0.1:${await freePort()}/shop`, "ECONNREFUSED", true],
    [server.url("postgres", { ...ADMIN, password: "s3cret?" }), "password authentication", false],
    [server.url("shpo", ADMIN), 'database "shpo" does not exist', false],
  ] as const;
  for (const [url, reason, retryable] of cases) {
    expect(await failure(url, { yard })).toMatchObject({
      code: "SOURCE_UNREADABLE",
      message: expect.stringContaining(reason),
      retryable,
    });
    // The lifecycle asks this first, so it stores no intent that could never be torn down.
    const asForkServer = { kind: "postgres", location: server.url(), forkServer: url } as const;
    await expect(driver.isFork({ kind: "postgres", location: url })).rejects.toThrow(reason);
    await expect(driver.isFork(asForkServer)).rejects.toThrow(reason);
  }
});

test("a locked table is named after a bounded wait", async () => {
  const source = await createSource(USERS);
  await (await connect(source.url)).query("BEGIN; LOCK users");

  expect(await failure(source.url, { yard: { lockWaitSeconds: 0.1 } })).toMatchObject({
    code: "SOURCE_LOCKED",
    message: expect.stringContaining('"users"'),
    retryable: true,
  });
  expect(await leftovers()).toEqual([]);
});

test("a damaged table is named", async () => {
  const source = await createSource(`${USERS} INSERT INTO users VALUES (1)`);
  const [{ path }] = await query(source.url, "SELECT pg_relation_filepath('users') AS path");
  await server.halt();
  writeFileSync(join(server.dataDir, path), Buffer.alloc(8192, 0xff));
  await server.restart();

  expect(await failure(source.url)).toMatchObject({
    code: "SOURCE_CORRUPT",
    message: expect.stringContaining('"users"'),
  });
});

test("a pg_dump that is missing, or older than the server, is named", async () => {
  const source = await createSource(USERS);
  // A stand-in, since only one version is installed.
  const older = script(`echo >&2 "pg_dump: error: aborting because of server version mismatch
pg_dump: detail: server version: 17.2 (Debian); pg_dump version: 15.8"; exit 1`);

  expect(await failure(source.url, { yard: { pgDump: join(scratch(), "none") } })).toMatchObject({
    code: "PROGRAM_MISSING",
    message: expect.stringContaining("postgresql-client"),
  });
  expect((await failure(source.url, { yard: { pgDump: older } })).message).toContain(
    "pg_dump 15.8 cannot read the source's PostgreSQL 17.2",
  );
  expect(await leftovers()).toEqual([]);
});

test("a password in the query string works, and is in no argument or answer", async () => {
  const source = await createSource(USERS);
  const log = join(scratch(), "arguments");
  const pgDump = script(`echo "$@" >> ${log}; exec ${server.bin}/pg_dump "$@"`);
  const url =
    ` PostgreSQL://app%20admin@127.0.0.1:${server.port}/${source.name}` +
    `?schema=public&password=${encodeURIComponent(ADMIN.password)}\n`;
  const { target, ...built } = await fork(url, { yard: { pgDump } });

  expect(readFileSync(log, "utf8")).toContain("--snapshot=");
  expect(JSON.stringify([readFileSync(log, "utf8"), built, target.name])).not.toContain("s3cret");
});

test.for([
  ["postgres://me:s3cret@db:5432/shop?sslmode=require", "postgres://me@db:5432/shop"],
  ["postgres://me:s3@cr:et@[::1]/shop", "postgres://me@[::1]/shop"],
  ["postgres://db/shop?user=me&PASSWORD=s3cret&sslpassword=s3cret", "postgres://me@db/shop"],
  ["postgres://me:123/s3cret@db/shop", "postgres://(not a valid URL)"],
  ["postgres://me:123?s3cret@db/shop", "postgres://(not a valid URL)"],
  ["postgres://me:123#s3cret@db/shop", "postgres://(not a valid URL)"],
  ["postgres://me:s3cret%@db/shop", "postgres://(not a valid URL)"],
  ["postgres://me:s3cret/shop", "postgres://(not a valid URL)"],
])("%s is shown as %s", ([url, shown]) => {
  expect(driver.describe(url)).toBe(shown);
});

test.for([
  ["CHECK (email IS NOT NULL)", 'constraint "users_email_check"'],
  ["CHECK (insist(email, city))", "SQLSTATE 42501"],
  ["CHECK (email IS NOT NULL OR city::int > 0)", "SQLSTATE 22P02"],
])("PV-40 PV-43 a row refused by %s is not quoted in the error", async ([check, named]) => {
  const source = await createSource(`
    CREATE FUNCTION insist(email text, city text) RETURNS boolean LANGUAGE plpgsql AS $$ BEGIN
      IF email IS NULL THEN RAISE 'no email in %', city USING ERRCODE = '42501'; END IF;
      RETURN true; END $$;
    CREATE TABLE users (email text ${check}, city text);
    INSERT INTO users SELECT 'user' || n, 'Trondheim' FROM generate_series(1, 50000) n`);
  const { message, everything } = await failure(source.url, { redact: ["email"] });

  expect(message).toContain('table "users"');
  expect(message).toContain(named);
  expect(everything).not.toContain("Trondheim");
});

test("PV-40 a unique index that the fork's rows break is named, without the key", async () => {
  const source = await createSource(`
    CREATE TABLE users (email text, city text, size int GENERATED ALWAYS AS (length(email)) STORED);
    CREATE UNIQUE INDEX one_per_city ON users (city) WHERE size IS NULL;
    INSERT INTO users VALUES ('ann@mail.example', 'Trondheim'), ('zoe@mail.example', 'Trondheim')`);
  const { code, everything } = await failure(source.url, { redact: ["email"] });

  expect(code).toBe("CONSTRAINT_NOT_MET");
  expect(everything).toContain("one_per_city");
  expect(everything).not.toContain("Trondheim");
});

test("a server that goes away during the copy fails the fork, which can be tried again", async () => {
  const source = await createSource("CREATE TABLE t AS SELECT generate_series(1, 300000) AS id");
  let halted: Promise<void> | undefined;
  const onProgress = ({ phase, done }) => {
    if (phase === "copying" && done > 0) halted ??= server.halt();
  };
  const { retryable } = await failure(source.url, { onProgress });
  await halted;
  await server.restart();

  expect(retryable).toBe(true);
});

test("a connection that ends while an index is made is not blamed on the index", async () => {
  const source = await createSource(`
    CREATE TABLE t AS SELECT generate_series(1, 100) AS id;
    CREATE FUNCTION hang_up(id int) RETURNS boolean IMMUTABLE LANGUAGE sql AS $$
      SELECT CASE WHEN current_database() LIKE 'holdfast_fork%' AND id > 0
        THEN pg_terminate_backend(pg_backend_pid()) END $$;
    CREATE INDEX ON t (hang_up(id));`);
  const { code, retryable, everything } = await failure(source.url);
  expect(everything).toContain("carry index");
  expect({ code, retryable }).toEqual({ code: "FORK_FAILED", retryable: true });
});
