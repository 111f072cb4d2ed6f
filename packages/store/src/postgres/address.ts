import { HoldfastError } from "@holdfast/registry-core";

// pg-boss takes names of up to 50 characters, and its schema adds "_jobs" to the store's.
const SCHEMA_NAME = /^(?!pg_)[a-z_][a-z0-9_]{0,44}$/;

export interface Address {
  /** May hold the password. */
  readonly url: string;
  readonly schema: string;
  /** The server and the database, for messages. */
  readonly label: string;
}

/** No message repeats the URL: in one that is malformed, any part may be the password. */
export function addressOf(text: string, schema: string): Address {
  const url = typeof text === "string" && URL.canParse(text) ? new URL(text) : undefined;
  if (!url || !["postgres:", "postgresql:"].includes(url.protocol)) {
    throw invalidUrl("is not a PostgreSQL URL");
  }
  const afterHost = url.pathname + (url.username ? "" : url.search);
  if (url.hash || afterHost.includes("@")) throw invalidUrl("has a stray #, /, ? or @");
  const host = url.searchParams.get("host") ?? url.host;
  if (!host) throw invalidUrl("names no host");
  if (!SCHEMA_NAME.test(schema)) {
    throw new HoldfastError("STORE_INVALID_INPUT", `"${schema}" cannot name the store's schema.`, {
      field: "schema",
      remedy: 'Use up to 45 of a-z, 0-9 and _, beginning with neither a digit nor "pg_".',
    });
  }
  return { url: url.href, schema, label: `postgres://${host}${url.pathname}` };
}

export function invalidUrl(problem: string): HoldfastError {
  return new HoldfastError("STORE_INVALID_INPUT", `The store's URL ${problem}.`, {
    field: "url",
    remedy:
      "Write it as postgres://user:password@host:5432/database, " +
      "with any # / ? @ or % of the password percent-encoded.",
  });
}
