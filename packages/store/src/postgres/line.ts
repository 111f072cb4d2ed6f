import { oneAtATime } from "@holdfast/registry-core";
import type { PoolClient } from "pg";
import type { Database } from "./database.js";
import { closed, explain } from "./errors.js";
import type { Query } from "./prepared.js";
import { socketOf } from "./watchdog.js";

export interface LineListener {
  /** Notifications begin shortly after the version `head`. The log has any commits between. */
  connected(head: number): void;
  notified(payload: string): void;
  lost(): void;
}

/**
 * The one connection that listens for commits, and on which this process makes its own. Their
 * notifications then come with their answers, and wake no second process of the server.
 */
export class Line {
  readonly #database: Database;
  readonly #listener: LineListener;
  readonly #inTurn = oneAtATime();
  #client: PoolClient | undefined;
  #isClosed = false;
  #users = 0;

  constructor(database: Database, listener: LineListener) {
    this.#database = database;
    this.#listener = listener;
  }

  get isIdle(): boolean {
    return this.#users === 0 && this.#client !== undefined;
  }

  /** Connects if need be, and gives `work` the connection to itself. */
  use<T>(work: (client: PoolClient) => Promise<T>): Promise<T> {
    this.#users++;
    return this.#inTurn(async () => {
      try {
        if (this.#isClosed) throw closed(this.#database.address);
        const client = this.#client ?? (await this.#connect());
        socketOf(client).ref();
        return await work(client);
      } finally {
        this.#users--;
        // A watch must not block exit.
        if (this.#client) socketOf(this.#client).unref();
      }
    });
  }

  /** One statement that changes nothing. */
  rows<Row>(query: Query): Promise<Row[]> {
    return this.use(async (client) => {
      try {
        return (await this.#database.send(client, query)).rows as Row[];
      } catch (error) {
        this.drop(client);
        throw explain(error, this.#database.address);
      }
    });
  }

  /** The next use makes a new connection. */
  drop(client: PoolClient): void {
    if (this.#client !== client) return;
    this.#client = undefined;
    // What is still on its way could overtake the next connection's head.
    client.removeAllListeners("notification");
    socketOf(client).ref();
    client.release(true);
    this.#listener.lost();
  }

  close(): Promise<void> {
    return this.#inTurn(async () => {
      this.#isClosed = true;
      if (this.#client) this.drop(this.#client);
    });
  }

  async #connect(): Promise<PoolClient> {
    const database = this.#database;
    const { schema } = database.address;
    const client = (this.#client = await database.acquire());
    client.on("notification", ({ payload = "" }) => this.#listener.notified(payload));
    client.on("error", () => this.drop(client));
    try {
      const text = `SELECT coalesce(max(version), 0) AS head FROM "${schema}".commits`;
      const { head } = (await database.send(client, { text })).rows[0] as { head: string };
      this.#listener.connected(Number(head));
      // Only now: a notification that overtook the head would make the store seem to go back.
      await database.send(client, { text: `LISTEN "${schema}"` });
      return client;
    } catch (error) {
      this.drop(client);
      throw explain(error, database.address);
    }
  }
}
