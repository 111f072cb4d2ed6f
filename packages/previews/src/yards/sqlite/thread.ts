import { createRequire } from "node:module";
import { Worker } from "node:worker_threads";
import { SqliteFailure } from "./errors.js";

export type Parameter = string | number | bigint;

const LOCK_WAIT_SECONDS = 5;

// Given as text, because a bundled host has no file of ours to start a worker from.
const PROGRAM = `
const { parentPort, workerData } = require("node:worker_threads");
const { DatabaseSync } = require(workerData.driver);
const connections = new Map();

function query({ url, sql, parameters }) {
  if (!connections.has(url)) {
    const database = new DatabaseSync(url, workerData.options);
    connections.set(url, { database, statements: new Map() });
  }
  const { database, statements } = connections.get(url);
  if (!statements.has(sql)) {
    // Each holds on to its last parameters, which may be a whole batch.
    if (statements.size >= 32) statements.clear();
    const statement = database.prepare(sql);
    statement.setReturnArrays(true);
    statements.set(sql, statement);
  }
  return statements.get(sql).all(...parameters);
}

parentPort.on("message", (request) => {
  if (request === "stop") {
    for (const { database } of connections.values()) database.close();
    return parentPort.close();
  }
  try {
    parentPort.postMessage({ rows: query(request) });
  } catch (error) {
    parentPort.postMessage({ failure: error.message });
  }
});
`;

const OPTIONS = {
  enableForeignKeyConstraints: false,
  // Many schemas quote their strings as names, which the `sqlite3` command long allowed.
  enableDoubleQuotedStringLiterals: true,
  // It would forbid building the fork without a journal.
  defensive: false,
};

type Reply = { rows: unknown[] } | { failure: string };

/** Runs statements in the order sent, off the main thread, so that no long one stalls the host. */
export class SqliteThread {
  readonly #worker: Worker;
  readonly #exited: Promise<void>;
  readonly #waiting: ((reply: Reply) => void)[] = [];
  readonly #signal: AbortSignal | undefined;
  #ended: string | undefined;

  constructor(signal?: AbortSignal, lockWaitSeconds: number = LOCK_WAIT_SECONDS) {
    this.#signal = signal;
    const driver = createRequire(import.meta.url).resolve("@photostructure/sqlite");
    this.#worker = new Worker(PROGRAM, {
      eval: true,
      execArgv: [],
      workerData: { driver, options: { ...OPTIONS, timeout: Math.ceil(lockWaitSeconds * 1000) } },
      resourceLimits: { maxYoungGenerationSizeMb: 4 },
    });
    this.#worker.on("message", (reply: Reply) => this.#waiting.shift()!(reply));
    this.#worker.on("error", (error: Error) => (this.#ended = error.message));
    this.#exited = new Promise((resolve) => {
      this.#worker.once("exit", () => {
        const failure = (this.#ended ??= "its thread has stopped");
        for (const answer of this.#waiting.splice(0)) answer({ failure });
        resolve();
      });
    });
  }

  /** The database at a `file:` URL with a query. It is opened by the first statement. */
  connect(url: string): Connection {
    return new Connection((sql, parameters) => this.#send(url, sql, parameters));
  }

  /** Waits for the thread's end: only then has the driver let go of every file and lock. */
  async stop(): Promise<void> {
    this.#worker.postMessage("stop");
    await this.#exited;
  }

  #send(url: string, sql: string, parameters: Parameter[]): Promise<Reply> {
    this.#signal?.throwIfAborted();
    if (this.#ended !== undefined) return Promise.resolve({ failure: this.#ended });
    return new Promise((resolve) => {
      this.#waiting.push(resolve);
      this.#worker.postMessage({ url, sql, parameters });
    });
  }
}

type Send = (sql: string, parameters: Parameter[]) => Promise<Reply>;

export class Connection {
  readonly #send: Send;
  readonly #subject: string | undefined;

  constructor(send: Send, subject?: string) {
    this.#send = send;
    this.#subject = subject;
  }

  /** The same connection, with failures that name this object. */
  about(type: string, name: string): Connection {
    return new Connection(this.#send, `${type} "${name}"`);
  }

  /** Runs one statement, and ignores any text after it. */
  async query<Row extends unknown[] = unknown[]>(
    sql: string,
    ...parameters: Parameter[]
  ): Promise<Row[]> {
    const reply = await this.#send(sql, parameters);
    if ("failure" in reply) throw new SqliteFailure(reply.failure, this.#subject);
    return reply.rows as Row[];
  }

  /** For a query that always gives one row. */
  async row<Row extends unknown[]>(sql: string, ...parameters: Parameter[]): Promise<Row> {
    return (await this.query<Row>(sql, ...parameters))[0]!;
  }

  async run(...statements: string[]): Promise<void> {
    for (const sql of statements) await this.query(sql);
  }
}
