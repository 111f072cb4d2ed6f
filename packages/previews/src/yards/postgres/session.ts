import { messageOf } from "@holdfast/registry-core";
import pg from "pg";
import { parse, toClientConfig } from "pg-connection-string";
import { explain, type Step } from "./errors.js";
import { type Address, describeAddress } from "./url.js";

export const quote: (name: string) => string = pg.escapeIdentifier;
export const literal: (text: string) => string = pg.escapeLiteral;

const CONNECT_SECONDS = 10;

/** With these on both sides, a value's text is exact whatever the servers' own settings are. */
const SESSION_SETTINGS = {
  client_encoding: "UTF8",
  DateStyle: "ISO, YMD",
  IntervalStyle: "postgres",
  TimeZone: "UTC",
  extra_float_digits: "3",
  bytea_output: "hex",
  lc_monetary: "C",
  xmloption: "content",
  array_nulls: "on",
  search_path: "",
  quote_all_identifiers: "off",
  // A query that a policy would filter fails instead.
  row_security: "off",
  client_min_messages: "error",
  default_transaction_read_only: "off",
  statement_timeout: "0",
  transaction_timeout: "0",
  idle_in_transaction_session_timeout: "0",
  idle_session_timeout: "0",
  jit: "off",
};

export interface SessionOptions {
  /** The server's role in messages, such as "the source". */
  readonly label: string;
  /** For failures that have no code of their own. */
  readonly code: string;
  readonly applicationName: string;
  readonly signal?: AbortSignal | undefined;
}

/** One connection, whose failures are explained without passwords or values. */
export class Session {
  readonly client: pg.Client;
  /** With what `pg` filled in, so that `pg_dump` reaches the same place. */
  readonly address: Address;
  /** The server's `search_path` for this login, before the session emptied it. */
  searchPath = "";
  private readonly options: SessionOptions;
  private closed: Promise<void> | undefined;
  private readonly onAbort = (): void => void this.client.connection.stream.destroy();

  private constructor(address: Address, sslmode: string, options: SessionOptions) {
    const { host, port, user, password, database, parameters } = address;
    const { sslcert = "", sslkey = "", sslrootcert = "" } = parameters;
    const tls = new URLSearchParams({
      sslmode,
      sslcert,
      sslkey,
      sslrootcert: sslrootcert === "system" ? "" : sslrootcert,
    });
    this.client = new pg.Client({
      ssl: toClientConfig(parse(`postgres://?${tls.toString()}`, { useLibpqCompat: true })).ssl,
      host,
      port: Number(port),
      user,
      password,
      database,
      options: parameters.options,
      application_name: options.applicationName,
      connectionTimeoutMillis: 1000 * (Number(parameters.connect_timeout) || CONNECT_SECONDS),
      keepAlive: true,
    });
    // A lost connection also fails the query in hand, or the next one.
    this.client.on("error", () => {});
    this.options = options;
    this.address = {
      ...address,
      host: this.client.host,
      port: String(this.client.port),
      user: this.client.user ?? "",
      database: this.client.database ?? "",
    };
  }

  static async open(address: Address, options: SessionOptions): Promise<Session> {
    const { sslmode = "prefer" } = address.parameters;
    try {
      return await Session.connect(address, sslmode, options).catch((error: unknown) => {
        // `pg` does not fall back by itself, as `psql` does.
        const mayFallBack = /^(prefer|allow)$/.test(sslmode);
        if (!mayFallBack || !messageOf(error).includes("does not support SSL")) throw error;
        return Session.connect(address, "disable", options);
      });
    } catch (error) {
      options.signal?.throwIfAborted();
      const doing = `connect to ${options.label} ${describeAddress(address)}`;
      throw explain(error, { doing, code: options.code });
    }
  }

  private static async connect(
    address: Address,
    sslmode: string,
    options: SessionOptions,
  ): Promise<Session> {
    options.signal?.throwIfAborted();
    const session = new Session(address, sslmode, options);
    try {
      await session.client.connect();
      options.signal?.throwIfAborted();
      options.signal?.addEventListener("abort", session.onAbort);
      const { rows } = await session.client.query<{ search_path: string }>("SHOW search_path");
      session.searchPath = rows[0]!.search_path;
      await session.set(SESSION_SETTINGS);
      return session;
    } catch (error) {
      await session.close();
      throw error;
    }
  }

  get signal(): AbortSignal | undefined {
    return this.options.signal;
  }

  /** Settings that this version of the server lacks are passed over. */
  async set(settings: Record<string, string>): Promise<void> {
    await this.query(
      "set up the session",
      `SELECT pg_catalog.set_config(key, value, false) FROM pg_catalog.json_each_text($1)
       WHERE pg_catalog.current_setting(key, true) IS NOT NULL`,
      [JSON.stringify(settings)],
    );
  }

  async query<Row extends object>(
    step: string | Step,
    sql: string,
    values?: unknown[],
  ): Promise<Row[]> {
    try {
      return (await this.client.query<Row>(sql, values)).rows;
    } catch (error) {
      throw this.failure(error, step);
    }
  }

  /** What to throw for `error`: after a cancellation, the reason for that. */
  failure(error: unknown, step: string | Step): unknown {
    const { signal, code } = this.options;
    if (signal?.aborted) return signal.reason;
    return explain(error, typeof step === "string" ? { doing: step, code } : step);
  }

  /** Also breaks off a query in hand. */
  async close(): Promise<void> {
    await (this.closed ??= this.client.end());
    this.signal?.removeEventListener("abort", this.onAbort);
  }
}
