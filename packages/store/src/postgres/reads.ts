import type { Json, KeyRange, Page, PageRequest, StoredRecord } from "@holdfast/registry-core";
import { boundsOf } from "../bounds.js";
import { checkKey, checkPageRequest, checkRange } from "../input.js";
import type { Database } from "./database.js";
import type { Line } from "./line.js";
import { type Prepared, prepared } from "./prepared.js";

export const NOW = "floor(date_part('epoch', statement_timestamp()) * 1000)";
export const LIVE = `(expires_at IS NULL OR expires_at > ${NOW})`;
const CONTENT = "version, expires_at, value";
const COLUMNS = `convert_from(key, 'UTF8') AS name, ${CONTENT}`;

interface Content {
  /** The driver gives a bigint as text. */
  version: string;
  expires_at: number | null;
  value: string;
}

export interface Row extends Content {
  name: string;
}

function recordOf(key: string, { version, expires_at: expiresAt, value }: Content): StoredRecord {
  const record = { key, value: JSON.parse(value) as Json, version: Number(version) };
  return expiresAt === null ? record : { ...record, expiresAt };
}

type Statements = Record<"now" | "get" | "getMany" | "list" | "listReverse" | "count", Prepared>;

function statementsFor(schema: string): Statements {
  const records = `FROM "${schema}".records WHERE ${LIVE}`;
  const inBounds = `${records} AND key >= $1 AND key < $2`;
  return {
    now: prepared("now", `SELECT ${NOW} AS now`),
    get: prepared("get", `SELECT ${CONTENT} ${records} AND key = $1`),
    getMany: prepared("getMany", `SELECT ${COLUMNS} ${records} AND key = ANY ($1)`),
    list: prepared("list", `SELECT ${COLUMNS} ${inBounds} ORDER BY key LIMIT $3`),
    listReverse: prepared(
      "listReverse",
      `SELECT ${COLUMNS} ${inBounds} ORDER BY key DESC LIMIT $3`,
    ),
    count: prepared("count", `SELECT count(*) ${inBounds}`),
  };
}

const GATHERED_KEYS = 64;

interface Gathering {
  readonly keys: string[];
  readonly rows: Promise<Map<string, Content>>;
}

/** Each read is one prepared statement, and so sees one state of the store. */
export class Reads {
  readonly #database: Database;
  readonly #line: Line;
  readonly #statements: Statements;
  #gathering: Gathering | undefined;

  constructor(database: Database, line: Line) {
    this.#database = database;
    this.#line = line;
    this.#statements = statementsFor(database.address.schema);
  }

  async now(): Promise<number> {
    const [row] = await this.#run<{ now: number }>("now", []);
    return Number(row?.now);
  }

  async get(key: string): Promise<StoredRecord | undefined> {
    checkKey(key);
    if (!this.#gathering || this.#gathering.keys.length >= GATHERED_KEYS) {
      this.#gathering = this.#gather();
    }
    const { keys, rows } = this.#gathering;
    keys.push(key);
    const row = (await rows).get(key);
    return row && recordOf(key, row);
  }

  async getMany(keys: readonly string[]): Promise<(StoredRecord | undefined)[]> {
    const asked = [...keys];
    for (const key of asked) checkKey(key);
    const byKey = await this.#find(asked);
    return asked.map((key) => {
      const row = byKey.get(key);
      return row && recordOf(key, row);
    });
  }

  async list(request: PageRequest): Promise<Page> {
    checkPageRequest(request);
    const { limit, reverse } = request;
    const { low, high } = boundsOf(request);
    // One row more than asked for tells whether another page follows.
    const rows = await this.#run<Row>(reverse ? "listReverse" : "list", [low, high, limit + 1]);
    const records = rows.slice(0, limit).map((row) => recordOf(row.name, row));
    const last = records.at(-1);
    return last && rows.length > limit ? { records, cursor: last.key } : { records };
  }

  async count(range: KeyRange): Promise<number> {
    checkRange(range);
    const { low, high } = boundsOf({ prefix: range.prefix, start: range.start, end: range.end });
    const [row] = await this.#run<{ count: string }>("count", [low, high]);
    return Number(row?.count);
  }

  /** The calls of `get` that are made in one go share a round trip. */
  #gather(): Gathering {
    const keys: string[] = [];
    const rows = new Promise((resolve) => process.nextTick(resolve)).then(() => {
      this.#gathering = undefined;
      return this.#find(keys);
    });
    return { keys, rows };
  }

  async #find(keys: readonly string[]): Promise<Map<string, Content>> {
    const bytes = keys.map((key) => Buffer.from(key));
    if (keys.length === 1) {
      // The driver's work grows with each column, and this one is known.
      const rows = await this.#run<Content>("get", bytes);
      return new Map(rows.map((row) => [keys[0] as string, row]));
    }
    const rows = await this.#run<Row>("getMany", [bytes]);
    return new Map(rows.map((row) => [row.name, row]));
  }

  #run<Result>(name: keyof Statements, values: unknown[]): Promise<Result[]> {
    const query = this.#statements[name](values);
    // A commit often follows, and is quicker in the server process that has just read its key.
    if (name !== "get" || !this.#line.isIdle) return this.#database.rows(query);
    this.#database.assertAnswering();
    return this.#line.rows(query);
  }
}
