// The real command, on PostgreSQL.
import { join } from "node:path";
import { spawn } from "node-pty";
import { afterAll, beforeEach, expect, onTestFinished, test } from "vitest";
import { filesWith, tempDir } from "../../../../test-support/files.js";
import { BIN, eventually, startNode } from "../../../../test-support/holdfast.js";
import { type Postgres, query, startPostgres } from "../../../../test-support/postgres.js";
import { answer, failure, previews, pull } from "./command.js";

const USERS = `
  CREATE TABLE users (id int PRIMARY KEY, email text);
  INSERT INTO users SELECT n, 'user-' || n || '@example.com' FROM generate_series(1, 100) n;`;

let server: Postgres;
beforeEach(async (context) => void (server ??= await startPostgres(context)));
afterAll(() => server?.stop());

const forksOnServer = () =>
  query(
    server.url(),
    `SELECT datname FROM pg_database WHERE datname LIKE 'holdfast%'
     UNION ALL SELECT rolname FROM pg_roles WHERE rolname LIKE 'holdfast%'`,
  );

test("PV-2, PV-15: a URL from a variable is forked, and closed without it", async () => {
  const dir = tempDir();
  const env = { SHOP_URL: await server.createDatabase(USERS), FORKS_URL: server.url() };
  const args = "open --source-env SHOP_URL --fork-server-env FORKS_URL --redact email".split(" ");
  const opened = await startNode(dir, [BIN, "previews", ...args, ...pull()], env).ended;
  expect(opened).toMatchObject({ code: 0 });
  const location = /^Location: (.*)$/m.exec(opened.stdout)![1];
  const [{ users, emails }] = await query(
    location,
    "SELECT count(*)::int AS users, count(email)::int AS emails FROM users",
  );
  expect(users).toBeGreaterThan(0);
  expect(emails).toBe(0);

  const found = await answer(dir, "get", ...pull());
  expect(found.location).toBe(location);
  const listing = JSON.stringify(await answer(dir, "list"));
  expect(listing).not.toContain(new URL(location).password);
  expect(JSON.stringify([opened, found, listing])).not.toContain(server.password);
  expect(filesWith(join(dir, ".holdfast"), server.password)).toEqual([]);

  await answer(dir, "close", ...pull());
  expect(await forksOnServer()).toEqual([]);
});

test("no mistake prints the source's password, or leaves a fork", async () => {
  const dir = tempDir();
  const url = await server.createDatabase(USERS);
  const { password, port } = server;
  const cases = [
    [["--source", url, "--redact", "emial"], "INVALID_INPUT"],
    [["--source", server.url("missing")], "SOURCE_UNREADABLE"],
    [["--source", url.replace(password, `${password}x`)], "SOURCE_UNREADABLE"],
    [["--source", url.replace(password, `${password}/#`)], "INVALID_INPUT"],
    [["--source", url.replace("postgres:", "mysql:")], "INVALID_INPUT"],
    [["--source", `host=127.0.0.1 port=${port} password=${password}`], "SOURCE_UNREADABLE"],
    [["--source-env", url], "INVALID_INPUT"],
    [["--yard", url], "INVALID_INPUT"],
    [["--redact", "email", url], "INVALID_INPUT"],
    [[`--sorce=${url}`], "USAGE"],
  ] as const;
  for (const [args, code] of cases) {
    const error = await failure(dir, "open", ...pull(), ...args);
    expect(error).toMatchObject({ code });
    expect(error.output).not.toContain(password);
  }
  expect(await answer(dir, "sweep")).toMatchObject({ failed: [] });
  expect(await forksOnServer()).toEqual([]);
});

test("PV-21: a server that is down fails an open by name, and its fork waits for a sweep", async () => {
  const dir = tempDir();
  const url = await server.createDatabase(USERS);
  await answer(dir, "open", "--source", url, ...pull());
  await server.halt();
  const [closed, opened, swept] = [
    await previews(dir, "close", ...pull()),
    await failure(dir, "open", "--source", url, ...pull(8)),
    await previews(dir, "sweep"),
  ];
  await server.restart();
  expect(closed).toMatchObject({ code: 1, stderr: expect.stringContaining("its fork is left") });
  expect(opened.code).toBe("SOURCE_UNREADABLE");
  expect(swept).toMatchObject({ code: 1, stderr: expect.stringContaining("could not be removed") });
  expect(JSON.stringify([closed, opened, swept])).not.toContain(server.password);

  expect(await answer(dir, "sweep")).toMatchObject({ ok: true, failed: [] });
  expect(await forksOnServer()).toEqual([]);
});

test("PV-21: a fork whose password has changed is forgotten as the failure says", async () => {
  const dir = tempDir();
  const database = new URL(await server.createDatabase(USERS)).pathname.slice(1);
  await query(server.url(), "CREATE ROLE maker LOGIN SUPERUSER PASSWORD 'first-password'");
  const url = server.url(database, { user: "maker", password: "first-password" });
  const { yardId } = await answer(dir, "open", "--source", url, ...pull());
  await query(server.url(), "ALTER ROLE maker PASSWORD 'second-password'");
  expect((await previews(dir, "close", ...pull())).stderr).toContain(`previews forget ${yardId}`);

  const { name, removed } = await answer(dir, "forget", yardId);
  expect(removed).toBe(false);
  expect(await answer(dir, "sweep")).toMatchObject({ ok: true });
  await query(server.url(), `DROP DATABASE ${name}`);
  await query(server.url(), `DROP ROLE ${name}`);
});

test("PV-23: a terminal shows progress, and Ctrl+C in mid-build leaves no fork", async () => {
  const dir = tempDir();
  const source = await server.createDatabase(`${USERS}
    CREATE FUNCTION stalls_in_a_fork() RETURNS boolean LANGUAGE sql AS $$
      SELECT pg_sleep(CASE WHEN current_database() LIKE 'holdfast%' THEN 600 ELSE 0 END) IS NOT NULL
    $$;
    ALTER TABLE users ADD CHECK (stalls_in_a_fork());`);
  const args = [BIN, "previews", "open", "--source", source, ...pull()];
  const terminal = spawn(process.execPath, args, { cwd: dir, env: { PATH: process.env.PATH } });
  const ended = new Promise((resolve) => terminal.onExit(resolve));
  onTestFinished(() => terminal.kill("SIGKILL"));
  let screen = "";
  terminal.onData((text) => (screen += text));

  const sleepers = "SELECT FROM pg_stat_activity WHERE wait_event = 'PgSleep'";
  await eventually(async () => expect(await query(server.url(), sleepers)).toHaveLength(1));
  await eventually(() => expect(screen).toMatch(/Copying \S*users, \d+%/));
  terminal.write("\x03");
  expect(await ended).toMatchObject({ exitCode: 1 });
  expect(await forksOnServer()).toEqual([]);
  expect(await answer(dir, "list")).toMatchObject({ previews: [] });
});
