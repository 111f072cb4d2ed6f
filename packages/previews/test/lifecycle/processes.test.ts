// Real processes, on the built packages.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import { systemClock } from "@holdfast/registry-core";
import { afterAll, describe, expect, onTestFinished, test } from "vitest";
import { type Postgres, query, startPostgres } from "../../../../test-support/postgres.js";
import { failure, forkFiles, PEOPLE, previewHost, PULL, rowsOf, shopDir } from "./support.js";

const WORKER = fileURLToPath(new URL("children/worker.mjs", import.meta.url));
let server: Postgres | undefined;
afterAll(() => server?.stop());

function worker(dir: string, source: string, job: string) {
  const child = spawn(process.execPath, [WORKER, dir, source, job], {
    stdio: ["pipe", "pipe", "inherit"],
  });
  onTestFinished(() => void child.kill("SIGKILL"));
  const lines = createInterface(child.stdout)[Symbol.asyncIterator]();
  const ended = once(child, "close").then(([code, signal]) => code ?? signal);
  return { child, ended, line: async () => (await lines.next()).value };
}

async function sqlite() {
  const dir = shopDir();
  return { dir, source: join(dir, "shop.sqlite"), forks: async () => forkFiles(dir), rowsOf };
}

async function postgres(context) {
  server ??= await startPostgres(context);
  const source = await server.createDatabase(PEOPLE);
  const namesIn = async (sql: string) => (await query(source, sql)).map(({ name }) => name);
  const databases = () => namesIn("SELECT datname AS name FROM pg_database");
  const logins = () => namesIn("SELECT rolname AS name FROM pg_roles");
  const before = new Set([...(await databases()), ...(await logins())]);
  return {
    dir: shopDir(),
    source,
    forks: async () => (await databases()).filter((name) => !before.has(name)),
    logins: async () => (await logins()).filter((name) => !before.has(name)),
    rowsOf: (url: string) => query(url, "SELECT * FROM people"),
  };
}

describe.each([
  ["SQLite", sqlite],
  ["PostgreSQL", postgres],
])("%s", (_name, makeYard) => {
  test("PV-1 PV-8 PV-23 twenty opens in four processes leave one preview and one fork", async (context) => {
    const yard = await makeYard(context);
    const host = await previewHost({ dir: yard.dir, clock: systemClock });
    const racers = [1, 2, 3, 4].map(() => worker(yard.dir, yard.source, "race"));
    for (const racer of racers) expect(await racer.line()).toBe("ready");
    for (const racer of racers) racer.child.stdin.end("go");
    const answers = [];
    for (const racer of racers) {
      answers.push(...JSON.parse(await racer.line()));
      expect(await racer.ended).toBe(0);
    }

    const { id, location, tables } = await host.previews.get(PULL);
    expect(answers).toMatchObject(Array.from({ length: 20 }, () => ({ id, location })));
    expect(answers.filter(({ created }) => created)).toHaveLength(1);
    expect(await host.previews.status()).toMatchObject({ live: 1, reaped: 0 });
    expect(await yard.forks()).toHaveLength(1);
    expect(await yard.rowsOf(location)).toHaveLength(tables[0].kept);
    expect(await host.unfinished()).toEqual([]);
  });

  test("PV-22 after a kill at any commit or in mid-build, a sweep leaves no fork", async (context) => {
    const yard = await makeYard(context);
    const host = await previewHost({ dir: yard.dir, clock: systemClock, config: {} });
    const strayAt = [];

    async function closeWholeFork(): Promise<void> {
      const { location, tables } = await host.previews.get(PULL);
      expect(await yard.rowsOf(location)).toHaveLength(tables[0].kept);
      await host.previews.close(PULL);
    }

    async function killedAt(point: string): Promise<boolean> {
      const end = await worker(yard.dir, yard.source, point).ended;
      expect(end).toBeOneOf([0, "SIGKILL"]);
      const { live } = await host.previews.status();
      if ((await yard.forks()).length > live) strayAt.push(point);
      expect((await host.previews.sweep()).failed).toEqual([]);
      expect(await yard.forks()).toHaveLength(live);
      if (live > 0) await closeWholeFork();
      expect([...(await yard.forks()), ...((await yard.logins?.()) ?? [])]).toEqual([]);
      // A dead process's lease expires by itself.
      expect((await host.unfinished()).filter((key) => !key.includes("/leases/"))).toEqual([]);
      expect(await host.store.count({ prefix: "vault/secrets/previews/" })).toBe(0);
      return end === "SIGKILL";
    }

    for (const phase of ["sampling", "copying", "finishing"]) {
      expect(await killedAt(phase)).toBe(true);
    }
    let commit = 1;
    while (await killedAt(`commit ${commit}`)) commit++;
    expect(commit).toBeGreaterThan(8);
    expect(strayAt).toEqual(
      expect.arrayContaining(["finishing", expect.stringMatching(/^commit/)]),
    );
  }, 180_000);
});

test("passwords are only in the answers of open and get, and a fork's URL is no source", async (context) => {
  const yard = await postgres(context);
  const host = await previewHost({
    dir: yard.dir,
    config: { yards: { pg: { source: yard.source } } },
  });
  const { location } = await host.previews.open({ ...PULL, sourceYardId: "pg" });
  expect((await host.previews.get(PULL)).location).toBe(location);
  const asSource = await failure(host.previews.open({ ...PULL, number: 2 }, { source: location }));
  expect(asSource.message).toMatch(/ephemeral/);
  const wrong = Object.assign(new URL(yard.source), { password: "not-the-password" }).href;
  const refused = await failure(host.previews.open({ ...PULL, number: 3 }, { source: wrong }));
  expect(refused.code).toBe("SOURCE_UNREADABLE");

  const stored = await host.store.list({ limit: 1000 });
  expect(await host.store.count({ prefix: "vault/secrets/previews/" })).toBe(1);
  const shown = [await host.previews.list(), await host.previews.close(PULL), host.logs];
  const text = JSON.stringify([stored, shown, asSource.message, refused.message]);
  for (const url of [yard.source, location, wrong]) {
    expect(text).not.toContain(new URL(url).password);
  }
  expect(await yard.forks()).toEqual([]);
});

test("PV-21 after a change of password, teardown uses the one in the config", async (context) => {
  const yard = await postgres(context);
  await query(yard.source, "CREATE ROLE rotated LOGIN SUPERUSER PASSWORD 'the-first'");
  const configWith = (password: string) => {
    const url = Object.assign(new URL(yard.source), { username: "rotated", password });
    return { yards: { pg: { source: url.href } } };
  };
  const host = await previewHost({ dir: yard.dir, config: configWith("the-first") });
  await host.previews.open({ ...PULL, sourceYardId: "pg" });
  await query(yard.source, "ALTER ROLE rotated PASSWORD 'the-second'");
  await host.previews.close(PULL);
  expect((await host.previews.sweep()).failed).toHaveLength(1);

  await host.registry.updateConfig({ previews: configWith("the-second") });
  expect(await host.previews.sweep()).toMatchObject({ removed: 1, failed: [] });
  expect(await yard.forks()).toEqual([]);
});
