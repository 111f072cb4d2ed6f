import { accessSync, constants, mkdirSync, statSync, writeFileSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { isHoldfastError, systemClock } from "@holdfast/registry-core";
import {
  DatabaseSync,
  type DatabaseSyncInstance,
  type StatementSyncInstance,
} from "@photostructure/sqlite";
import { busy, closed, explain, isBusy, notAStore, unwritable } from "./errors.js";

const IN_MEMORY = ":memory:";
const LOCK_WAIT_MS = 5000;
// SQLite backs off to one try in 100 ms, which starves a process beside a busy writer, and some
// locks it does not wait for at all. So its own wait is short, and `attempt` repeats it.
const BUSY_TIMEOUT_MS = 8;

/** One open database: its statements, its transactions and the wait for its locks. */
export class Connection {
  readonly file: string;
  readonly #database: DatabaseSyncInstance;
  readonly #statements = new Map<string, StatementSyncInstance>();

  constructor(file: string) {
    this.file = file === IN_MEMORY ? file : resolve(file);
    if (file !== IN_MEMORY) prepareFile(this.file);
    try {
      this.#database = new DatabaseSync(this.file, { timeout: BUSY_TIMEOUT_MS });
    } catch (error) {
      throw explain(error, this.file);
    }
  }

  /** Prepared on first use, and kept. */
  statement(sql: string): StatementSyncInstance {
    let statement = this.#statements.get(sql);
    if (!statement) {
      statement = this.#database.prepare(sql);
      this.#statements.set(sql, statement);
    }
    return statement;
  }

  exec(sql: string): void {
    this.#database.exec(sql);
  }

  /** Runs `work`, again if another process has the lock, and explains what goes wrong. */
  attempt<T>(work: () => T): T {
    if (!this.#database.isOpen) throw closed(this.file);
    let deadline: number | undefined;
    for (;;) {
      try {
        return work();
      } catch (error) {
        const now = systemClock.elapsed();
        deadline ??= now + LOCK_WAIT_MS;
        if (!isBusy(error) || now > deadline) throw explain(error, this.file);
      }
    }
  }

  /** `work` sees one state of the database. */
  read<T>(work: () => T): T {
    return this.attempt(() => this.#transaction("BEGIN", work));
  }

  /** `work` is the only writer, and takes effect whole or not at all. */
  write<T>(work: () => T): T {
    return this.attempt(() => this.#transaction("BEGIN IMMEDIATE", work));
  }

  /**
   * Moves the write-ahead log into the main file, unless another process is using it. Closing
   * would do that, but the driver puts it off until the statements are garbage-collected.
   */
  checkpoint(): void {
    if (this.#database.isOpen) this.attempt(() => this.exec("PRAGMA wal_checkpoint(TRUNCATE)"));
  }

  /** Writes the file anew from its live rows, and empties the write-ahead log. */
  purge(): void {
    this.attempt(() => this.exec("VACUUM"));
    const deadline = systemClock.elapsed() + LOCK_WAIT_MS;
    const truncate = (): unknown => this.statement("PRAGMA wal_checkpoint(TRUNCATE)").get();
    // A checkpoint that another process blocks says so in its row, and does not fail.
    while ((this.attempt(truncate) as { busy: number }).busy) {
      if (systemClock.elapsed() > deadline) throw busy(this.file);
    }
  }

  close(): void {
    if (this.#database.isOpen) this.#database.close();
    this.#statements.clear();
  }

  #transaction<T>(begin: string, work: () => T): T {
    this.statement(begin).run();
    try {
      const result = work();
      this.statement("COMMIT").run();
      return result;
    } catch (error) {
      if (this.#database.isTransaction) this.exec("ROLLBACK");
      throw error;
    }
  }
}

/** SQLite would make a file that everyone can read. It gives its other files this one's mode. */
function prepareFile(file: string): void {
  try {
    mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
    accessSync(dirname(file), constants.W_OK);
    createIfAbsent(file);
    const stats = statSync(file);
    // SQLite would take a file of one byte for an empty database, and overwrite it.
    if (!stats.isFile() || stats.size === 1) throw notAStore(file, "is not a database");
    accessSync(file, constants.R_OK | constants.W_OK);
  } catch (error) {
    throw isHoldfastError(error) ? error : unwritable(file, error);
  }
}

// Never opens a file that exists: closing it would drop every lock this process has on it.
function createIfAbsent(file: string): void {
  try {
    writeFileSync(file, "", { flag: "wx", mode: 0o600 });
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== "EEXIST") throw error;
  }
}
