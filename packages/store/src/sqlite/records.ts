import type {
  Clock,
  CommitResult,
  Json,
  KeyRange,
  Page,
  PageRequest,
  StoreCheck,
  StoredRecord,
  StoreWrite,
  SyncStore,
} from "@holdfast/registry-core";
import { boundsOf } from "../bounds.js";
import {
  checkCondition,
  checkKey,
  checkPageRequest,
  checkRange,
  type EncodedWrite,
  encodeWrite,
} from "../input.js";
import type { CommitLog } from "./commit-log.js";
import type { Connection } from "./connection.js";
import { assertKnownFormat } from "./schema.js";

// Keys are stored as UTF-8 bytes. Casting in SQL spares a Buffer for each one.
const KEY = "CAST(? AS BLOB)";
const LIVE = "(expires_at IS NULL OR expires_at > ?)";
const CONTENT = "version, expires_at, value";
const COLUMNS = `CAST(key AS TEXT) AS name, ${CONTENT}`;
const IN_BOUNDS = `FROM records WHERE key >= ? AND key < ? AND ${LIVE}`;

const GET = `SELECT ${CONTENT} FROM records WHERE key = ${KEY} AND ${LIVE}`;
const GET_VERSION = `SELECT version FROM records WHERE key = ${KEY} AND ${LIVE}`;
const LIST = `SELECT ${COLUMNS} ${IN_BOUNDS} ORDER BY key LIMIT ?`;
const LIST_REVERSE = `SELECT ${COLUMNS} ${IN_BOUNDS} ORDER BY key DESC LIMIT ?`;
const COUNT = `SELECT count(*) AS count ${IN_BOUNDS}`;
const DELETE = `DELETE FROM records WHERE key = ${KEY}`;
const PUT = `
  INSERT INTO records (key, version, expires_at, value) VALUES (${KEY}, ?, ?, ?)
  ON CONFLICT (key) DO UPDATE
  SET version = excluded.version, expires_at = excluded.expires_at, value = excluded.value`;
const ANY_EXPIRED = "SELECT 1 FROM records WHERE expires_at <= ? LIMIT 1";
const REMOVE_EXPIRED = `
  DELETE FROM records WHERE rowid IN (SELECT rowid FROM records WHERE expires_at <= ? LIMIT ?)`;

/** A commit removes this many more expired rows than it can add, so they never pile up. */
const EXTRA_REMOVALS = 100;

interface Content {
  version: number;
  expires_at: number | null;
  value: string;
}

interface Row extends Content {
  name: string;
}

export class SqliteRecords implements SyncStore {
  readonly #connection: Connection;
  readonly #commits: CommitLog;
  readonly #clock: Clock;

  constructor(connection: Connection, commits: CommitLog, clock: Clock) {
    this.#connection = connection;
    this.#commits = commits;
    this.#clock = clock;
  }

  now(): number {
    return this.#clock.now();
  }

  get(key: string): StoredRecord | undefined {
    checkKey(key);
    return this.#connection.attempt(() => this.#find(key, this.now()));
  }

  getMany(keys: readonly string[]): (StoredRecord | undefined)[] {
    for (const key of keys) checkKey(key);
    const now = this.now();
    return this.#connection.read(() => keys.map((key) => this.#find(key, now)));
  }

  list(request: PageRequest): Page {
    checkPageRequest(request);
    const { limit, reverse } = request;
    const { low, high } = boundsOf(request);
    const rows = this.#connection.attempt(() => {
      const statement = this.#connection.statement(reverse ? LIST_REVERSE : LIST);
      // One row more than asked for tells whether another page follows.
      return statement.all(low, high, this.now(), limit + 1) as Row[];
    });
    const records = rows.slice(0, limit).map((row) => recordOf(row.name, row));
    const last = records.at(-1);
    return last && rows.length > limit ? { records, cursor: last.key } : { records };
  }

  count(range: KeyRange): number {
    checkRange(range);
    const { low, high } = boundsOf({ prefix: range.prefix, start: range.start, end: range.end });
    return this.#connection.attempt(() => {
      const row = this.#connection.statement(COUNT).get(low, high, this.now()) as { count: number };
      return row.count;
    });
  }

  commit(checks: readonly StoreCheck[], writes: readonly StoreWrite[]): CommitResult {
    for (const check of checks) checkCondition(check);
    const encoded = writes.map(encodeWrite);
    const keys = encoded.map(({ key }) => key);
    const result = this.#connection.write((): CommitResult => {
      assertKnownFormat(this.#connection);
      const now = this.now();
      const failed = checks.find(({ key, version }) => this.#versionOf(key, now) !== version);
      if (failed) return { ok: false, conflict: failed.key };

      const version = this.#commits.append(keys);
      for (const write of encoded) this.#apply(write, version);
      this.#removeExpired(now, encoded.length + EXTRA_REMOVALS);
      return { ok: true, version };
    });
    if (result.ok) this.#commits.announceOwn(result.version, keys);
    return result;
  }

  #find(key: string, now: number): StoredRecord | undefined {
    const row = this.#connection.statement(GET).get(key, now) as Content | undefined;
    return row && recordOf(key, row);
  }

  #versionOf(key: string, now: number): number | null {
    const row = this.#connection.statement(GET_VERSION).get(key, now) as Row | undefined;
    return row?.version ?? null;
  }

  #apply({ key, json, expiresAt }: EncodedWrite, version: number): void {
    if (json === undefined) this.#connection.statement(DELETE).run(key);
    else this.#connection.statement(PUT).run(key, version, expiresAt ?? null, json);
  }

  #removeExpired(now: number, limit: number): void {
    if (!this.#connection.statement(ANY_EXPIRED).get(now)) return;
    this.#connection.statement(REMOVE_EXPIRED).run(now, limit);
  }
}

function recordOf(key: string, { version, expires_at: expiresAt, value }: Content): StoredRecord {
  const record = { key, value: JSON.parse(value) as Json, version };
  return expiresAt === null ? record : { ...record, expiresAt };
}
