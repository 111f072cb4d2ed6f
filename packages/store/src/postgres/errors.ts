import { HoldfastError, isHoldfastError, messageOf } from "@holdfast/registry-core";
import { isAboutCertificate } from "../tls.js";
import type { Address } from "./address.js";

/** Raised by the store's own commit function, with the format that it found as the detail. */
export const FORMAT_CHANGED = "HF001";

// https://www.postgresql.org/docs/current/errcodes-appendix.html
// Connection, resources, operator intervention, and a standby that has not been promoted.
const PASSING = /^(?:08|53|57|25006)/;
const LOGIN_REFUSED = /^28/;
const DAMAGED = /^XX00[12]/;
const NO_DATABASE = "3D000";
const NO_PRIVILEGE = "42501";
const LOCK_TIMEOUT = "55P03";
const DISK_FULL = "53100";

/** The server's own code for an error, which a failure of the connection lacks. */
export function sqlStateOf(error: unknown): string | undefined {
  const { severity, code } = error as { severity?: string; code?: string };
  return severity === undefined ? undefined : code;
}

/** The connection is gone, so what was sent on it may or may not have been done. */
export function isCutOff(error: unknown): boolean {
  return /^(?:08|57P|$)/.test(sqlStateOf(error) ?? "");
}

/** Says what a failure of PostgreSQL or its driver means to the operator. */
export function explain(cause: unknown, address: Address): HoldfastError {
  if (isHoldfastError(cause)) return cause;
  const state = sqlStateOf(cause);
  const said = reasonOf(cause);
  const fail = (code: string, problem: string, remedy?: string, retryable = false): HoldfastError =>
    new HoldfastError(code, `The store ${address.label} ${problem} (${said}).`, {
      remedy,
      retryable,
      cause,
    });

  // The driver fails by itself when the server asks for a password and the URL has none.
  if (LOGIN_REFUSED.test(state ?? "") || said.startsWith("SASL:")) {
    return fail("STORE_LOGIN_REFUSED", "refused the login", "Check the URL's user and password.");
  }
  if (state === DISK_FULL) {
    return fail("STORE_FULL", "has a full disk", "Free some space and try again.", true);
  }
  if (state === undefined || PASSING.test(state)) return unavailable(address, cause);
  if (DAMAGED.test(state)) return fail("STORE_CORRUPT", "is damaged", "Restore it from a backup.");
  switch (state) {
    case NO_DATABASE:
      return fail("STORE_NO_DATABASE", "has no database", "Create it, or correct the URL.");
    case NO_PRIVILEGE: {
      const remedy = "Grant it CREATE on the database, or connect as the user that made the store.";
      return fail("STORE_UNWRITABLE", "denies its user a privilege", remedy);
    }
    case LOCK_TIMEOUT: {
      const remedy = "Try again, or end that session's transaction.";
      return fail("STORE_BUSY", "is kept locked by another session", remedy, true);
    }
    default:
      return fail("STORE_FAILED", "failed");
  }
}

export function unavailable({ label }: Address, cause: unknown): HoldfastError {
  const problem = `The store ${label} is unavailable (${reasonOf(cause)}).`;
  const remedy = isAboutCertificate((cause as NodeJS.ErrnoException).code)
    ? "Check the server's certificate. To trust your own CA, add sslrootcert=FILE to the URL."
    : "Try again, or check that PostgreSQL is running and can be reached.";
  return new HoldfastError("STORE_UNAVAILABLE", problem, { remedy, retryable: true, cause });
}

export function outcomeUnknown({ label }: Address, cause: unknown): HoldfastError {
  const problem =
    `The store ${label} became unavailable during a commit (${reasonOf(cause)}), ` +
    "whose outcome is unknown.";
  return new HoldfastError("STORE_UNAVAILABLE", problem, {
    remedy: "When it is back, look whether the change was made before you repeat it.",
    retryable: true,
    details: { outcome: "unknown" },
    cause,
  });
}

export function notAStore({ label, schema }: Address): HoldfastError {
  const problem = `The schema "${schema}" of ${label} is another program's, so it was left as it is.`;
  return new HoldfastError("STORE_NOT_A_STORE", problem, { remedy: "Choose another schema." });
}

export function notUtf8({ label }: Address, encoding: string): HoldfastError {
  const problem = `The database ${label} has the encoding ${encoding}, and a store needs UTF8.`;
  return new HoldfastError("STORE_NOT_UTF8", problem, {
    remedy: "Use one made with CREATE DATABASE ... ENCODING 'UTF8' TEMPLATE template0.",
  });
}

export function tooNew({ label }: Address, found: number, known: number): HoldfastError {
  const problem =
    `The store ${label} was written by a newer version of Holdfast: ` +
    `it has format ${found}, and this version reads up to format ${known}.`;
  return new HoldfastError("STORE_TOO_NEW", problem, {
    remedy: "Upgrade Holdfast.",
    details: { found, known },
  });
}

export function closed({ label }: Address): HoldfastError {
  return new HoldfastError("STORE_CLOSED", `The store ${label} is closed.`, {
    remedy: "Close the store last, after everything that uses it.",
  });
}

/** For the `catch` of an optional peer's import. */
export function needsPackage(name: string): (cause: unknown) => never {
  return (cause) => {
    if ((cause as NodeJS.ErrnoException).code !== "ERR_MODULE_NOT_FOUND") throw cause;
    throw new HoldfastError("STORE_NEEDS_PACKAGE", `PostgreSQL needs the package ${name}.`, {
      remedy: `Run: npm install ${name}`,
      cause,
    });
  };
}

// A name with several addresses fails with one error for each, and no message of its own.
function reasonOf(cause: unknown): string {
  return cause instanceof AggregateError ? messageOf(cause.errors[0]) : messageOf(cause);
}
