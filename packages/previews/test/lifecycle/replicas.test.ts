import { join } from "node:path";
import { afterAll, expect, test } from "vitest";
import { eventually } from "../../../../test-support/holdfast.js";
import { type Postgres, query, startPostgres } from "../../../../test-support/postgres.js";
import { startDeployment, TOKEN } from "../../../../test-support/replicas.js";
import { forkFiles, OPEN, PULL, shopDir } from "./support.js";

let postgres: Postgres | undefined;
afterAll(() => postgres?.stop());

async function deploy(context, source = join(shopDir(), "shop.sqlite")) {
  postgres ??= await startPostgres(context);
  const config = { previews: { sweepMinutes: 0.1, yards: { shop: { source } } } };
  return startDeployment(context, { postgres, config });
}

const forksOf = (...hosts) => hosts.flatMap(({ dataDir }) => forkFiles(dataDir));

test("PV-1 three replicas that race make one fork, which any of them can close", async (context) => {
  const hosts = await (await deploy(context)).hosts(3);
  const opened = await Promise.all(hosts.map(({ previews }) => previews.open(OPEN)));
  expect(opened.filter(({ created }) => created)).toHaveLength(1);
  expect([...new Set(opened.map(({ location }) => location))]).toEqual(forksOf(...hosts));

  const other = hosts[opened.findIndex(({ created }) => !created)];
  expect((await other.previews.get(PULL)).warnings[0]).toContain("disk of another replica");
  expect(await other.previews.close(PULL)).not.toHaveProperty("failed");
  expect(forksOf(...hosts)).toEqual([]);
});

test("PV-21 a fork stays on record while its disk is away, and goes when that is back", async (context) => {
  const deployment = await deploy(context);
  const [a, b] = await deployment.hosts(2);
  await a.previews.open(OPEN);
  const { yardId } = await a.previews.open({ ...OPEN, number: 2 });
  await a.close();
  expect((await b.previews.close(PULL)).failed.message).toContain(a.dataDir);
  await b.previews.close({ ...PULL, number: 2 });
  expect(await b.previews.sweep()).toMatchObject({ removed: 0, failed: [{}, {}] });
  const forgotten = await b.previews.forget(yardId);
  expect(forgotten.removed).toBe(false);

  await deployment.host({ dataDir: a.dataDir });
  await eventually(() => expect(forksOf(a)).toEqual([forgotten.name]));
});

test("PV-20 the periodic sweep goes on after the store was down", async (context) => {
  const deployment = await deploy(context);
  const [a, b] = await deployment.hosts(2);
  await a.previews.open(OPEN);
  await deployment.postgres.halt();
  await expect(b.previews.close(PULL)).rejects.toMatchObject({ retryable: true });
  await deployment.postgres.restart();
  await eventually(() => b.previews.open({ ...OPEN, ttlHours: 0.0001 }));
  await eventually(() => expect(forksOf(a, b)).toEqual([]));
});

test("PV-22 a sweep spares a replica's build, and removes it once that is killed", async (context) => {
  postgres ??= await startPostgres(context);
  // The check holds the build up in the fork, whose name the source does not have.
  const source = await postgres.createDatabase(`
    CREATE FUNCTION stall() RETURNS boolean LANGUAGE sql AS $$
      SELECT pg_sleep(CASE WHEN current_database() LIKE 'holdfast_fork%' THEN 600 ELSE 0 END) IS NOT NULL $$;
    CREATE TABLE people (id integer PRIMARY KEY CHECK (stall()), email text);
    INSERT INTO people SELECT i, 'person' || i || '@example.com' FROM generate_series(1, 40) i`);
  const deployment = await deploy(context, source);
  const [victim, survivor] = await Promise.all([deployment.serve(), deployment.host()]);
  const opening = fetch(`${victim.url}/api/v1/acp/previews/open`, {
    method: "POST",
    headers: { authorization: `Bearer ${TOKEN}`, "content-type": "application/json" },
    body: JSON.stringify(OPEN),
  }).catch(() => {});
  const forks = () => query(source, "SELECT FROM pg_database WHERE datname LIKE 'holdfast_fork%'");
  await eventually(async () => expect(await forks()).toHaveLength(1));
  expect(await survivor.previews.sweep()).toEqual({ reaped: [], removed: 0, failed: [] });
  expect(await forks()).toHaveLength(1);

  await victim.stop("SIGKILL");
  await opening;
  await eventually(async () => expect(await forks()).toEqual([]));
});
