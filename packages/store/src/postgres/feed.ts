import { deferred, type Log, messageOf, type Unsubscribe } from "@holdfast/registry-core";
import { Watchers } from "../watchers.js";
import type { Database } from "./database.js";
import { explain } from "./errors.js";
import { Line } from "./line.js";

/** The log is read this often even without cause, which shows up a half-open connection. */
const HEARTBEAT_MS = 2000;
const RECONNECT_MS = 250;
const PAGE_SIZE = 500;

interface CommitRow {
  version: string;
  keys: string;
}

/**
 * Follows the commits of every replica. Versions have no gaps, so a notification is used only if
 * it is the next one and has its keys. Anything else is read from the log.
 */
export class Feed {
  readonly line: Line;
  readonly #database: Database;
  readonly #log: Log | undefined;
  readonly #watchers: Watchers;
  /** The last version passed on. */
  #announced = 0;
  /** The last version that this process knows to exist. */
  #newest = 0;
  #woken = deferred();
  #hasStarted = false;
  #stopped = false;

  constructor(database: Database, log: Log | undefined) {
    this.#database = database;
    this.#log = log;
    this.#watchers = new Watchers(log);
    this.line = new Line(database, {
      connected: (head) => this.#beginAt(head),
      notified: (payload) => this.#hear(payload),
      lost: () => this.#woken.resolve(),
    });
  }

  async start(): Promise<void> {
    await this.line.use(async () => undefined);
    void this.#follow();
  }

  watch(prefix: string, listener: (keys: readonly string[]) => void): Unsubscribe {
    return this.#watchers.add(prefix, listener, this.#newest);
  }

  /** A watch that begins after this is not told of that commit, or of those before it. */
  saw(version: number): void {
    this.#newest = Math.max(this.#newest, version);
  }

  stop(): void {
    this.#stopped = true;
    this.#watchers.clear();
    this.#woken.resolve();
  }

  async #follow(): Promise<void> {
    let isLost = false;
    const { address } = this.#database;
    while (!this.#stopped) {
      this.#woken = deferred();
      try {
        await this.#catchUp();
        if (isLost) this.#log?.("info", `The store ${address.label} is available again.`);
        isLost = false;
      } catch (error) {
        if (this.#stopped) return;
        if (!isLost) this.#log?.("warn", explain(error, address).problem);
        isLost = true;
        this.#woken = deferred();
      }
      const timer = setTimeout(this.#woken.resolve, isLost ? RECONNECT_MS : HEARTBEAT_MS).unref();
      await this.#woken.promise;
      clearTimeout(timer);
    }
  }

  #hear(payload: string): void {
    const version = Number.parseInt(payload);
    const keysAt = payload.indexOf(" ");
    if (version === this.#announced + 1 && keysAt > 0) {
      this.#announce(version, payload.slice(keysAt));
    } else if (version > this.#announced) {
      this.#woken.resolve();
    }
  }

  async #catchUp(): Promise<void> {
    for (;;) {
      const rows = await this.#readLog();
      for (const row of rows) {
        const version = Number(row.version);
        if (version > this.#announced + 1) {
          const missed = version - this.#announced - 1;
          this.#log?.("warn", `Watchers missed ${missed} commits that the store no longer lists.`);
        }
        if (version > this.#announced) this.#announce(version, row.keys);
      }
      if (rows.length < PAGE_SIZE) return;
    }
  }

  #announce(version: number, keys: string): void {
    this.#announced = version;
    this.saw(version);
    try {
      this.#watchers.tell(version, JSON.parse(keys) as string[]);
    } catch (error) {
      this.#log?.("error", `The store's changes could not be read: ${messageOf(error)}`);
    }
  }

  #beginAt(head: number): void {
    this.#woken.resolve();
    if (this.#hasStarted) {
      if (head >= this.#announced) return;
      // A server that was restored, or a standby that was behind, gives out versions again.
      this.#log?.("error", `The store went back from version ${this.#announced} to ${head}.`);
    }
    this.#hasStarted = true;
    this.#announced = this.#newest = head;
    this.#watchers.rewindTo(head);
  }

  #readLog(): Promise<CommitRow[]> {
    const text = `
      SELECT version, keys FROM "${this.#database.address.schema}".commits
      WHERE version > $1 ORDER BY version LIMIT ${PAGE_SIZE}`;
    return this.line.rows({ text, values: [this.#announced] });
  }
}
