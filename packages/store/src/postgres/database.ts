import { setTimeout as sleep } from "node:timers/promises";
import { type HoldfastError, messageOf } from "@holdfast/registry-core";
import type { Client, Pool, PoolClient, QueryResult } from "pg";
import { type Address, invalidUrl } from "./address.js";
import { closed, explain, isCutOff, needsPackage, unavailable } from "./errors.js";
import type { Query } from "./prepared.js";
import { Silence, socketOf, Watchdog } from "./watchdog.js";

type Driver = typeof import("pg");

const PROBE_EVERY_MS = 250;
/** For work that grows with the store: a migration, a purge, a load. */
export const LONG_PATIENCE_MS = 10 * 60_000;

export interface DatabaseOptions {
  readonly address: Address;
  readonly maxConnections: number;
  readonly timeoutMs: number;
}

export async function openDatabase(options: DatabaseOptions): Promise<Database> {
  const { default: driver } = await import("pg").catch(needsPackage("pg"));
  parseUrl(driver as Driver, options.address.url);
  return new Database(driver as Driver, options);
}

/** A client reads its URL, and the certificates that it names, without connecting. */
function parseUrl(driver: Driver, url: string): Client {
  try {
    return new driver.Client(url);
  } catch (error) {
    throw invalidUrl(`cannot be used (${messageOf(error)})`);
  }
}

/** The connections to one database, and what to do when it stops answering. */
export class Database {
  readonly address: Address;
  readonly timeoutMs: number;
  readonly #pool: Pool;
  readonly #watchdog = new Watchdog();
  /** The server's process for each connection that has been prepared. */
  readonly #processIds = new WeakMap<Client, number>();
  /** Set while the server is silent, so that calls do not each wait to find that out. */
  #hung: HoldfastError | undefined;
  #closing: Promise<void> | undefined;

  constructor(driver: Driver, { address, maxConnections, timeoutMs }: DatabaseOptions) {
    this.address = address;
    this.timeoutMs = timeoutMs;
    this.#pool = new driver.Pool({
      connectionString: address.url,
      fallback_application_name: "holdfast",
      connectionTimeoutMillis: timeoutMs,
      keepAlive: true,
      // The line keeps one for itself.
      max: maxConnections + 1,
      allowExitOnIdle: true,
    });
    // The pool drops an idle connection that fails, and a busy one's failure reaches its query.
    this.#pool.on("error", ignore).on("connect", (client) => client.on("error", ignore));
  }

  assertOpen(): void {
    if (this.#closing) throw closed(this.address);
  }

  assertAnswering(): void {
    this.assertOpen();
    if (this.#hung) throw this.#hung;
  }

  /** One statement, on any connection. */
  async rows<Row>(query: Query, patienceMs?: number): Promise<Row[]> {
    return (await this.query(query, patienceMs)).rows as Row[];
  }

  async query(query: Query, patienceMs?: number): Promise<QueryResult> {
    const client = await this.acquire();
    try {
      const result = await this.send(client, query, patienceMs);
      client.release();
      return result;
    } catch (error) {
      // A script that failed may have left its transaction open.
      client.release(true);
      throw explain(error, this.address);
    }
  }

  /** Nothing has been sent if this fails. Release the connection after use. */
  async acquire(): Promise<PoolClient> {
    this.assertAnswering();
    return this.#connect();
  }

  /** Fails with the driver's own error, from which the caller can tell what became of the query. */
  async send(client: Client, query: Query, patienceMs = this.timeoutMs): Promise<QueryResult> {
    this.#watchdog.expect(client, patienceMs);
    try {
      return await ("statement" in query
        ? client.query(query.statement, query.values)
        : client.query(query));
    } catch (error) {
      if (error instanceof Silence) this.#suspect(error);
      throw error;
    } finally {
      this.#watchdog.forget(client);
    }
  }

  processIdOf(client: Client): number | undefined {
    return this.#processIds.get(client);
  }

  /** Waits for the queries that are running. */
  close(): Promise<void> {
    return (this.#closing ??= this.#pool.end().finally(() => this.#watchdog.stop()));
  }

  async #connect(): Promise<PoolClient> {
    let client: PoolClient | undefined;
    try {
      client = await this.#pool.connect();
      if (!this.#processIds.has(client)) await this.#prepare(client);
      return client;
    } catch (error) {
      client?.release(true);
      // The pool gives its timeouts no code.
      if (isCutOff(error) && /timeout/.test(String(error))) this.#suspect(error);
      throw explain(error, this.address);
    }
  }

  /** Overrides what a database's own defaults could break. */
  async #prepare(client: PoolClient): Promise<void> {
    // The driver ends a connection by half, which a hung server would keep open for ever.
    const socket = socketOf(client).once("finish", () => socket.destroy());
    const text = `
      SET default_transaction_isolation = 'read committed';
      SET lock_timeout = ${Math.ceil(this.timeoutMs * 0.8)};
      SET extra_float_digits = 3;
      SET jit = off;
      -- A plan is kept, and one made while a table was small must still suit it when it is large.
      SET enable_seqscan = off;
      SET enable_bitmapscan = off;
      SELECT set_config('synchronous_commit', 'on', false)
      WHERE current_setting('synchronous_commit') = 'off'`;
    await this.send(client, { text });
    // The driver knows a process id too, but a pooler makes that one up.
    const { rows } = await this.send(client, { text: "SELECT pg_backend_pid() AS id" });
    this.#processIds.set(client, (rows[0] as { id: number }).id);
  }

  #suspect(cause: unknown): void {
    if (this.#hung) return;
    this.#hung = unavailable(this.address, cause);
    void this.#probe();
  }

  async #probe(): Promise<void> {
    while (!this.#closing && !(await this.#answers())) {
      await sleep(PROBE_EVERY_MS, undefined, { ref: false });
    }
    this.#hung = undefined;
  }

  async #answers(): Promise<boolean> {
    let client: PoolClient | undefined;
    try {
      client = await this.#connect();
      await this.send(client, { text: "SELECT 1" });
      client.release();
      return true;
    } catch {
      client?.release(true);
      return false;
    }
  }
}

function ignore(): void {}
