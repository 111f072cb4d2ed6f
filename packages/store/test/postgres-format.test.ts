import { readFileSync } from "node:fs";
import { join } from "node:path";
import { inspect } from "node:util";
import { expect, onTestFinished, test, vi } from "vitest";
import { filesWith, tempDir } from "../../../test-support/files.js";
import { query } from "../../../test-support/postgres.js";
import { sqliteTransfer } from "../src/backup/sqlite-transfer.js";
import { collect, committed, put } from "../src/conformance-support.js";
import { storeJobs } from "../src/index.js";
import { postgresJobs, postgresTransfer } from "../src/postgres.js";
import { migrate, MIGRATIONS } from "../src/postgres/schema.js";
import { databaseOf } from "../src/postgres/store.js";
import { openPostgres, sharedServer } from "./postgres-support.js";
import { open } from "./support.js";

const FORMAT_1 = readFileSync(new URL("fixtures/postgres-format-1.sql", import.meta.url), "utf8");
const setUp = sharedServer();

async function failureOf(options) {
  const error = await openPostgres(options).catch((failure) => failure);
  expect(error).toBeInstanceOf(Error);
  expect(inspect(error, { depth: 9 })).not.toContain("hunter");
  return error;
}

test("a store in format 1 opens whole, and its versions go on", async (context) => {
  const { server } = await setUp(context);
  const store = await openPostgres({ url: await server.createDatabase(FORMAT_1) });
  expect(store.schemaVersion).toBe(MIGRATIONS.length);
  expect((await store.list({ limit: 99 })).records).toStrictEqual([
    { key: "notes/plain", value: { title: "Hello", tags: ["a", null, 1.5] }, version: 1 },
    { key: "notes/é😀", value: "nul \0, half \ud800", version: 2 },
    { key: "tickets/live", value: null, version: 3, expiresAt: 32_503_680_000_000 },
  ]);
  const result = await store.commit([{ key: "notes/é😀", version: 2 }], [put("notes/deleted")]);
  expect(result).toEqual({ ok: true, version: 5 });
});

test("a migration runs once, whole or not at all, and older versions then stand back", async (context) => {
  const { place } = await setUp(context);
  const store = await openPostgres(place);
  const database = databaseOf(store)!;
  await committed(store, [put("a")]);
  const steps = [...MIGRATIONS, (schema) => `UPDATE ${schema}.records SET version = version + 10`];
  await expect(migrate(database, [...steps, () => "DROP TABLE missing"])).rejects.toThrow(
    "missing",
  );
  await committed(store, [put("b")], [{ key: "a", version: 1 }]);

  await Promise.all([1, 2, 3].map(() => migrate(database, steps)));
  expect((await store.get("a"))?.version).toBe(11);
  const tooNew = { code: "STORE_TOO_NEW", details: { found: steps.length } };
  await expect(store.commit([], [put("c")])).rejects.toMatchObject(tooNew);
  const swap = store.commit([{ key: "a", version: 11 }], [put("a")]);
  await expect(swap).rejects.toMatchObject(tooNew);
  expect(await failureOf(place)).toMatchObject(tooNew);
});

test("replicas that start at once lose no update, whatever the database's defaults", async (context) => {
  const { server } = await setUp(context);
  const url = await server.createDatabase();
  const name = new URL(url).pathname.slice(1);
  await query(url, `ALTER DATABASE ${name} SET default_transaction_isolation = serializable`);
  const stores = await Promise.all([1, 2, 3, 4].map(() => openPostgres({ url })));
  const versions = stores.map(async (store, n) => {
    const writes = n % 2 ? [put("a"), put("b")] : [put("b"), put("a")];
    const own: number[] = [];
    while (own.length < 25) own.push(await committed(store, writes));
    return own;
  });
  expect(new Set((await Promise.all(versions)).flat()).size).toBe(100);
});

test("replicas' lone compare-and-sets of different keys take turns", async (context) => {
  const { place } = await setUp(context);
  const stores = await Promise.all([1, 2, 3, 4].map(() => openPostgres(place)));
  const versions = stores.map(async (store, n) => {
    const key = `own/${n}`;
    const own = [await committed(store, [put(key)])];
    while (own.length < 25) {
      const result = await store.commit([{ key, version: own.at(-1) }], [put(key)]);
      own.push(result.version);
    }
    return own;
  });
  const all = (await Promise.all(versions)).flat().toSorted((a, b) => a - b);
  expect(all).toEqual(Array.from({ length: 100 }, (_, index) => index + 1));
});

test("commits wait for the disk, also where the database's default is not to", async (context) => {
  const { server } = await setUp(context);
  const url = await server.createDatabase();
  const name = new URL(url).pathname.slice(1);
  await query(url, `ALTER DATABASE ${name} SET synchronous_commit = off`);
  const database = databaseOf(await openPostgres({ url }))!;
  const settings = await database.rows({ text: "SHOW synchronous_commit" });
  expect(settings).toEqual([{ synchronous_commit: "on" }]);
});

test("each thing that can be wrong with a database is named", async (context) => {
  const { server } = await setUp(context);
  await query(server.url(), "CREATE DATABASE latin ENCODING 'LATIN1' TEMPLATE template0");
  await query(server.url(), "CREATE USER guest PASSWORD 'hunter2'");
  const foreign = await server.createDatabase("CREATE SCHEMA holdfast CREATE TABLE photos (n int)");
  const as = (password: string, database = "postgres") =>
    server.url(database, { user: "guest", password });
  const cases = [
    [as("hunter3"), "STORE_LOGIN_REFUSED", "password authentication failed"],
    [as(""), "STORE_LOGIN_REFUSED", "password"],
    [as("hunter2", "nowhere"), "STORE_NO_DATABASE", "nowhere"],
    [as("hunter2", "latin"), "STORE_NOT_UTF8", "LATIN1"],
    [as("hunter2"), "STORE_UNWRITABLE", "CREATE"],
    [foreign, "STORE_NOT_A_STORE", "another program's"],
  ];
  for (const [url, code, words] of cases) {
    const message = expect.stringContaining(words);
    expect(await failureOf({ url })).toMatchObject({ code, message, retryable: false });
  }

  await server.halt();
  onTestFinished(() => server.restart());
  expect(await failureOf({ url: as("hunter2") })).toMatchObject({
    code: "STORE_UNAVAILABLE",
    message: expect.stringContaining(`127.0.0.1:${server.port}`),
  });
});

test("a URL, schema or size that cannot be right is refused before any connection", async (context) => {
  const { server, place } = await setUp(context);
  const at = `127.0.0.1:${server.port}`;
  const urls = [
    "hunter2",
    `mysql://me:hunter2@${at}/db`,
    `postgres://me:hunter#2@${at}/db`,
    `postgres://me:hunter%ff@${at}/db`,
    `postgres://me:hunter2@${at}/db?sslrootcert=${tempDir()}/missing.pem`,
    ...["/", "?", "#"].map((mark) => `postgres://${at}${mark}hunter2@${at}/db`),
  ];
  for (const url of urls) {
    expect(await failureOf({ url })).toMatchObject({ code: "STORE_INVALID_INPUT", field: "url" });
  }
  expect((await failureOf({ ...place, schema: 'a"; --' })).field).toBe("schema");
  expect((await failureOf({ ...place, maxConnections: 0 })).field).toBe("maxConnections");
});

test("a closed store has finished its commits, and refuses more", async (context) => {
  const { place } = await setUp(context);
  const store = await openPostgres({ ...place, url: ` ${place.url}\r\n` });
  const committing = store.commit([], [put("a")]);
  await store.close();
  expect((await committing).ok).toBe(true);
  await expect(store.get("a")).rejects.toMatchObject({ code: "STORE_CLOSED" });
  await expect(store.commit([], [])).rejects.toMatchObject({ code: "STORE_CLOSED" });
});

test("the log keeps the last 100,000 commits, and later commits remove expired rows", async (context) => {
  const { place } = await setUp(context);
  const store = await openPostgres(place);
  await committed(store, [put("expired", 0, 1)]);
  const log = `${place.schema}.commits`;
  await query(place.url, `INSERT INTO ${log} SELECT generate_series(2, 100299), NULL, NULL, '[]'`);
  await query(place.url, `INSERT INTO ${place.schema}.records VALUES ('old', 1, 1, '0')`);

  await committed(store, [put("a")]);

  expect(await query(place.url, `SELECT count(*)::int FROM ${log}`)).toEqual([{ count: 100_000 }]);
  expect(await query(place.url, `SELECT value FROM ${place.schema}.records`)).toEqual([
    { value: '"a"' },
  ]);
});

test("a lone compare-and-set does all that other commits do", async (context) => {
  const { place } = await setUp(context);
  const store = await openPostgres(place);
  const heard = [];
  store.watch("", (keys) => heard.push(...keys));
  const swap = (key, version) => store.commit([{ key, version }], [put(key, "new")]);
  const escapedAtLength = "\u0001".repeat(2000);
  const expiring = put("expiring", 0, Date.now() + 3_600_000);
  await committed(store, [put("plain"), put(escapedAtLength), expiring]);
  await query(place.url, `INSERT INTO ${place.schema}.records VALUES ('expired', 1, 1, '0')`);
  heard.length = 0;

  expect(await swap("plain", 1)).toEqual({ ok: true, version: 2 });
  expect(await swap("plain", 1)).toEqual({ ok: false, conflict: "plain" });
  expect(await swap("expired", 1)).toEqual({ ok: false, conflict: "expired" });
  expect(await swap("expiring", 1)).toEqual({ ok: true, version: 3 });
  expect(await store.get("expiring")).toEqual({ key: "expiring", value: "new", version: 3 });
  expect(await swap(escapedAtLength, 1)).toEqual({ ok: true, version: 4 });
  await expect
    .poll(() => heard, { timeout: 20_000 })
    .toEqual(["plain", "expiring", escapedAtLength]);

  for (let version = 2; version < 100;) ({ version } = await swap("plain", version));
  const expired = `SELECT key FROM ${place.schema}.records WHERE key = 'expired'`;
  expect(await query(place.url, expired)).toEqual([]);
});

test("purge erases what was deleted or has expired from the tables' files", async (context) => {
  const { server, place } = await setUp(context);
  const store = await openPostgres(place);
  const soon = (await store.now()) + 200;
  await committed(store, [put("gone", "forget-me"), put("old", "forget-me", soon), put("kept")]);
  await committed(store, [{ type: "delete", key: "gone" }]);
  await vi.waitFor(async () => expect(await store.get("old")).toBeUndefined(), 20_000);
  const traces = async () => {
    await query(place.url, "CHECKPOINT");
    const path = `SELECT pg_relation_filepath('${place.schema}.records') AS file`;
    const [{ file }] = await query(place.url, path);
    return filesWith(join(server.dataDir, file, ".."), "forget-me");
  };
  expect(await traces()).not.toEqual([]);
  await store.purge();
  expect(await traces()).toEqual([]);
  expect(await store.get("kept")).toEqual({ key: "kept", value: "kept", version: 1 });

  await query(
    place.url,
    `CREATE USER tenant PASSWORD 'x' IN ROLE pg_read_all_data, pg_write_all_data`,
  );
  const url = server.url("postgres", { user: "tenant", password: "x" });
  const tenant = await openPostgres({ ...place, url });
  await expect(tenant.purge()).rejects.toThrow("could not be purged");
});

test("records and queued jobs move from SQLite whole, or not at all", async (context) => {
  const { place } = await setUp(context);
  const file = join(tempDir(), "store.db");
  const source = await open({ file });
  const many = Array.from({ length: 1100 }, (_, n) => put(`n/${n}`));
  await committed(source, [...many, put("large", "é".repeat(99_000), 4e12 + 0.5)]);
  const job = storeJobs({ store: source }).writesFor("q", { id: "a", payload: 7 });
  const last = await committed(source, job);
  const records = await collect(sqliteTransfer({ file }).snapshot());

  const store = await openPostgres(place);
  const transfer = await postgresTransfer(place);
  onTestFinished(() => transfer.close());
  await committed(store, [put("replaced")]);
  async function* cutShort() {
    yield* records;
    throw new Error("cut short");
  }
  await expect(transfer.replace(cutShort())).rejects.toThrow("cut short");
  expect(await store.count({})).toBe(1);

  await transfer.replace(sqliteTransfer({ file }).snapshot());
  const copied: unknown[] = [];
  for await (const record of transfer.snapshot()) {
    if (copied.push(record) > 1) continue;
    expect(await committed(store, [put("large"), put("n/999", 0)])).toBeGreaterThan(last);
  }
  expect(copied).toEqual(records);

  await using jobs = await postgresJobs({ store });
  const payloads: unknown[] = [];
  jobs.work("q", { concurrency: 1 }, async ({ payload }) => void payloads.push(payload));
  await vi.waitFor(() => expect(payloads).toEqual([7]), 20_000);
});
