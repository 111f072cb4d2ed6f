import { type Log, messageOf, type Unsubscribe } from "@holdfast/registry-core";
import { Watchers } from "../watchers.js";
import type { Connection } from "./connection.js";

const POLL_MS = 200;
/** How far a watcher in another process may fall behind before it misses a commit. */
const COMMITS_KEPT = 10_000;
const TRIM_EVERY = 100;

interface CommitRow {
  version: number;
  keys: string;
}

/** Numbers the commits, and tells the watchers of every process which keys each one wrote. */
export class CommitLog {
  readonly #connection: Connection;
  readonly #log: Log | undefined;
  readonly #watchers: Watchers;
  #announced = 0;
  #poll: NodeJS.Timeout | undefined;

  constructor(connection: Connection, log: Log | undefined) {
    this.#connection = connection;
    this.#log = log;
    this.#watchers = new Watchers(log);
  }

  /** Gives the running transaction its version. The newest row always stays, so none repeats. */
  append(keys: readonly string[]): number {
    const insert = this.#connection.statement("INSERT INTO commits (keys) VALUES (?)");
    const version = Number(insert.run(JSON.stringify(keys)).lastInsertRowid);
    if (version % TRIM_EVERY === 0) {
      const trim = this.#connection.statement("DELETE FROM commits WHERE version <= ?");
      trim.run(version - COMMITS_KEPT);
    }
    return version;
  }

  watch(prefix: string, listener: (keys: readonly string[]) => void): Unsubscribe {
    const since = this.#newestVersion();
    if (this.#watchers.size === 0) {
      this.#announced = since;
      // Not the store's clock: other processes run in real time, and a watch must not block exit.
      this.#poll = setInterval(() => this.announce(), POLL_MS).unref();
    }
    const remove = this.#watchers.add(prefix, listener, since);
    return () => {
      remove();
      if (this.#watchers.size === 0) this.stop();
    };
  }

  /** Passes on the commits made since the last call. Listeners never run inside the caller. */
  announce(): void {
    if (this.#watchers.size === 0) return;
    try {
      for (const { version, keys } of this.#commitsAfter(this.#announced)) {
        this.#passOn(version, JSON.parse(keys) as string[]);
      }
    } catch (error) {
      this.#log?.("error", `The store's changes could not be read: ${messageOf(error)}`);
    }
  }

  /** After this connection's own commit. The log is read only if another came before it. */
  announceOwn(version: number, keys: readonly string[]): void {
    if (version === this.#announced + 1) this.#passOn(version, keys);
    else this.announce();
  }

  stop(): void {
    clearInterval(this.#poll);
    this.#watchers.clear();
  }

  #passOn(version: number, keys: readonly string[]): void {
    this.#announced = version;
    // Cheaper than queueMicrotask.
    void Promise.resolve().then(() => this.#watchers.tell(version, keys));
  }

  #newestVersion(): number {
    const sql = "SELECT coalesce(max(version), 0) AS version FROM commits";
    const row = this.#connection.attempt(() => this.#connection.statement(sql).get() as CommitRow);
    return row.version;
  }

  #commitsAfter(version: number): CommitRow[] {
    const sql = "SELECT version, keys FROM commits WHERE version > ? ORDER BY version";
    return this.#connection.attempt(
      () => this.#connection.statement(sql).all(version) as CommitRow[],
    );
  }
}
