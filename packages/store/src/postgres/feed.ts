import { deferred, type Log, messageOf, type Unsubscribe } from "@holdfast/registry-core";
import type { Client } from "pg";
import { Watchers } from "../watchers.js";
import type { Database } from "./database.js";
import { explain } from "./errors.js";
import { socketOf } from "./watchdog.js";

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
  readonly #database: Database;
  readonly #log: Log | undefined;
  readonly #watchers: Watchers;
  readonly #commits: string;
  #client: Client | undefined;
  /** The last version passed on. */
  #announced = 0;
  /** The last version that this process knows to exist. */
  #newest = 0;
  #woken = deferred();
  #stopped = false;

  constructor(database: Database, log: Log | undefined) {
    this.#database = database;
    this.#log = log;
    this.#watchers = new Watchers(log);
    this.#commits = `"${database.address.schema}".commits`;
  }

  async start(): Promise<void> {
    try {
      this.#announced = this.#newest = await this.#connect();
    } catch (error) {
      throw explain(error, this.#database.address);
    }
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
    this.#disconnect();
    this.#woken.resolve();
  }

  async #follow(): Promise<void> {
    let isLost = false;
    const { address } = this.#database;
    while (!this.#stopped) {
      this.#woken = deferred();
      try {
        if (!this.#client) this.#rewindTo(await this.#connect());
        await this.#catchUp();
        if (isLost) this.#log?.("info", `The store ${address.label} is available again.`);
        isLost = false;
      } catch (error) {
        this.#disconnect();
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

  /** Gives the newest version. Every later one will be notified. */
  async #connect(): Promise<number> {
    const client = (this.#client = this.#database.newClient());
    client.on("notification", ({ payload = "" }) => this.#hear(payload));
    client.on("error", () => this.#client === client && this.#woken.resolve());
    await client.connect();
    await this.#query(`LISTEN "${this.#database.address.schema}"`);
    const [head] = await this.#query(`SELECT max(version) AS version FROM ${this.#commits}`);
    // A watch must not block exit.
    socketOf(client).unref();
    return Number(head?.version);
  }

  #disconnect(): void {
    const client = this.#client;
    this.#client = undefined;
    if (!client) return;
    // Says goodbye, but does not wait for a server that may be hung.
    client.end().catch(() => undefined);
    socketOf(client).destroySoon();
    socketOf(client).unref();
  }

  #hear(payload: string): void {
    const version = Number.parseInt(payload);
    const keysAt = payload.indexOf(" ");
    if (version === this.#announced + 1 && keysAt > 0)
      this.#announce(version, payload.slice(keysAt));
    else if (version > this.#announced) this.#woken.resolve();
  }

  async #catchUp(): Promise<void> {
    for (;;) {
      const rows = await this.#query(`
        SELECT version, keys FROM ${this.#commits} WHERE version > ${this.#announced}
        ORDER BY version LIMIT ${PAGE_SIZE}`);
      for (const row of rows) {
        const version = Number(row.version);
        if (version > this.#announced + 1 && this.#announced > 0) {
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
      this.#watchers.tell(version, keys);
    } catch (error) {
      this.#log?.("error", `The store's changes could not be read: ${messageOf(error)}`);
    }
  }

  /** A server that was restored, or a standby that was behind, gives out versions again. */
  #rewindTo(head: number): void {
    if (head >= this.#announced) return;
    this.#log?.("error", `The store went back from version ${this.#announced} to ${head}.`);
    this.#announced = this.#newest = head;
    this.#watchers.rewindTo(head);
  }

  async #query(text: string): Promise<CommitRow[]> {
    if (!this.#client) throw new Error("the connection was closed");
    return (await this.#database.send(this.#client, { text })).rows as CommitRow[];
  }
}
