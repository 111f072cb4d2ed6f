import { execFileSync } from "node:child_process";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { DatabaseSync } from "@photostructure/sqlite";
import { expect, onTestFinished } from "vitest";
import { tempDir } from "../../../../test-support/files.js";
import { sqliteDriver } from "../../src/yards/sqlite/driver.js";
import type { ForkRequest } from "../../src/yards/types.js";

export function createSource(sql: string, name = "source.db") {
  const path = join(tempDir(), name);
  const database = new DatabaseSync(path, { enableForeignKeyConstraints: false, defensive: false });
  database.exec(`PRAGMA synchronous = OFF; ${sql}`);
  database.close();
  return path;
}

/** A table `n` with the numbers `i` from 1, to put before a SELECT. */
export const numbers = (count: number) =>
  `WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < ${count})`;

export function connect(path: string) {
  const database = new DatabaseSync(path);
  onTestFinished(() => {
    if (database.isOpen) database.close();
  });
  const rows = (sql: string) => {
    const statement = database.prepare(sql);
    statement.setReturnArrays(true);
    return statement.all() as unknown as unknown[][];
  };
  const column = (sql: string) => rows(sql).map(([value]) => value);
  return { database, rows, column, value: (sql: string) => column(sql)[0] };
}

export const requestOf = (request: Partial<ForkRequest> = {}): ForkRequest => ({
  key: "acme/shop#1",
  redact: ["participantDids"],
  redactIsDefault: request.redact === undefined,
  sampleRate: 1,
  settings: {},
  ...request,
});

export function prepareFork(location: string, directory = tempDir(), lockWaitSeconds?: number) {
  const source = { kind: "sqlite", location, lockWaitSeconds } as const;
  const target = sqliteDriver.chooseTarget(source, { id: "yard_1", directory });
  const build = (request?: Partial<ForkRequest>) =>
    sqliteDriver.fork(source, { ...requestOf(request), target });
  return { source, target, directory, build };
}

/** Forks, opens the fork, and has SQLite check it. */
export async function fork(source: string, request?: Partial<ForkRequest>) {
  const { build, directory, target } = prepareFork(source);
  const report = await build(request);
  const connection = connect(report.location);
  expect(connection.rows("PRAGMA integrity_check")).toEqual([["ok"]]);
  expect(connection.rows("PRAGMA foreign_key_check")).toEqual([]);
  return { ...connection, ...report, directory, target };
}

/** The error of a fork that must fail and leave nothing. */
export async function failure(source: string, request?: Partial<ForkRequest>, lockWait?: number) {
  const { build, directory } = prepareFork(source, tempDir(), lockWait);
  const error = await build(request).then(
    () => expect.unreachable("The fork was made."),
    (reason) => reason,
  );
  expect(readdirSync(directory)).toEqual([]);
  return error;
}

/** Runs a script in another process, which is then killed, so it neither closes nor recovers. */
export function runAndCrash(path: string, sql: string) {
  const script = `
    const { DatabaseSync } = require("@photostructure/sqlite");
    globalThis.database = new DatabaseSync(process.argv[1]);
    database.exec(process.argv[2]);
    process.kill(process.pid, "SIGKILL");`;
  const run = () => execFileSync(process.execPath, ["-e", script, path, sql]);
  expect(run).toThrow(expect.objectContaining({ signal: "SIGKILL" }));
}
