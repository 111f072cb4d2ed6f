import { execFile } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { inspect, promisify } from "node:util";
import pg from "pg";
import { afterAll, afterEach, beforeEach, expect, onTestFinished } from "vitest";
import { type Postgres, query, startPostgres } from "../../../../test-support/postgres.js";
import { postgresDriver as driver } from "../../src/yards/postgres/driver.js";
import type { ForkRequest, ForkTarget, YardAddress } from "../../src/yards/types.js";

export { driver, query };

export const ADMIN = { user: "app admin", password: "s3cret/p@ss wörd#1" };
export let server: Postgres;
let targets: ForkTarget[] = [];
let forks = 0;

/** One server for the file. Every test must leave it without forks, once they are torn down. */
export function useServer(settings: Record<string, string> = {}) {
  beforeEach(async (context) => {
    if (server) return;
    server = await startPostgres(context, { settings });
    const login = `"${ADMIN.user}" LOGIN CREATEDB CREATEROLE PASSWORD '${ADMIN.password}'`;
    await query(server.url(), `CREATE ROLE ${login}`);
  });
  afterEach(async () => {
    if (!server) return;
    for (const target of targets) await driver.teardown(target);
    targets = [];
    expect(await leftovers()).toEqual([]);
  });
  afterAll(() => server?.stop());
}

export async function leftovers(on = server) {
  return values(
    on.url(),
    `SELECT datname FROM pg_database WHERE datname LIKE 'holdfast%'
     UNION ALL SELECT rolname FROM pg_roles WHERE rolname LIKE 'holdfast%'`,
  );
}

let sources = 0;

/** A source that belongs to a login with CREATEDB and CREATEROLE, and is closed to others. */
export async function createSource(sql: string, options = "") {
  const name = `source ${++sources}`;
  await query(server.url("postgres", ADMIN), `CREATE DATABASE "${name}" ${options}`);
  const url = server.url(name, ADMIN);
  await query(url, `REVOKE CONNECT ON DATABASE "${name}" FROM PUBLIC; ${sql}`);
  return { name, url, superuserUrl: server.url(name) };
}

export type Options = Partial<ForkRequest> & { yard?: Partial<YardAddress> };

export function prepare(location: string, { yard, ...options }: Options = {}) {
  const address = { kind: "postgres" as const, location, env: process.env, ...yard };
  const target = driver.chooseTarget(address, { id: `t${++forks}`, directory: "" });
  targets.push(target);
  const request = {
    key: "acme/shop#1",
    redact: options.redact ?? ["participantDids"],
    redactIsDefault: options.redact === undefined,
    sampleRate: 1,
    settings: {},
    ...options,
    target,
  };
  return { address, target, request };
}

export async function fork(location: string, options: Options = {}) {
  const { address, target, request } = prepare(location, options);
  return { ...(await driver.fork(address, request)), target };
}

/** The error of a fork that must fail. Nothing in it, however deep, is a password. */
export async function failure(location: string, options: Options = {}) {
  const error = await fork(location, options).then(
    () => expect.unreachable("The fork was built."),
    (reason) => reason,
  );
  const everything = inspect(error, { depth: null, showHidden: true });
  expect(everything).not.toMatch(/s3cret/);
  expect(everything).not.toContain(server.password);
  return { code: error.code, message: error.message, retryable: error.retryable, everything };
}

/** The first column of each row. */
export async function values(url: string, sql: string) {
  return (await query(url, sql)).map((row) => Object.values(row)[0]);
}

/** A connection that stays open until the test ends, or the server ends it. */
export async function connect(url: string) {
  const client = new pg.Client(url).on("error", () => {});
  await client.connect();
  onTestFinished(() => client.end());
  return client;
}

export async function dump(url: string, ...args: string[]) {
  const { stdout } = await promisify(execFile)(join(server.bin, "pg_dump"), [...args, url]);
  return stdout.replace(/^\\(un)?restrict .*$/gm, "");
}

/** Every file of a database, with its free pages and dead rows. */
export async function filesOf(database: string) {
  await query(server.url(), "CHECKPOINT");
  const [oid] = await values(
    server.url(),
    `SELECT oid FROM pg_database WHERE datname = '${database}'`,
  );
  const dir = join(server.dataDir, "base", String(oid));
  return Buffer.concat(readdirSync(dir).map((file) => readFileSync(join(dir, file))));
}
