import { dirname } from "node:path";
import { HoldfastError, messageOf } from "@holdfast/registry-core";

// https://sqlite.org/rescode.html
const ERROR = 1;
const BUSY = 5;
const READONLY = 8;
const CORRUPT = 11;
const FULL = 13;
const CANTOPEN = 14;
const NOTADB = 26;

// The driver's `all()` gives SQLite's message without its code.
const CODES_BY_MESSAGE = new Map([
  ["database is locked", BUSY],
  ["database disk image is malformed", CORRUPT],
]);

function resultCodeOf(error: unknown): number | undefined {
  const { code, errcode } = error as { code?: string; errcode?: number };
  if (errcode !== undefined) return errcode & 0xff;
  if (code !== "ERR_SQLITE_ERROR") return undefined;
  return CODES_BY_MESSAGE.get(messageOf(error)) ?? ERROR;
}

export function isBusy(error: unknown): boolean {
  return resultCodeOf(error) === BUSY;
}

/** Says what a failure of SQLite means to the operator. Other errors pass unchanged. */
export function explain(cause: unknown, file: string): unknown {
  switch (resultCodeOf(cause)) {
    case undefined:
      return cause;
    case BUSY:
      return busy(file, cause);
    case READONLY:
    case CANTOPEN:
      return unwritable(file, cause);
    case NOTADB:
      return notAStore(file, "is not a database");
    case CORRUPT:
      return new HoldfastError("STORE_CORRUPT", `The store ${file} is damaged.`, {
        remedy: "Restore it from a backup.",
        cause,
      });
    case FULL:
      return new HoldfastError("STORE_FULL", `The disk that holds the store ${file} is full.`, {
        remedy: "Free some space and try again.",
        retryable: true,
        cause,
      });
    default:
      return new HoldfastError("STORE_FAILED", `The store ${file} failed: ${messageOf(cause)}.`, {
        cause,
      });
  }
}

export function busy(file: string, cause?: unknown): HoldfastError {
  return new HoldfastError("STORE_BUSY", `Another process keeps the store ${file} locked.`, {
    remedy: "Try again, or end that process's transaction.",
    retryable: true,
    cause,
  });
}

export function unwritable(file: string, cause: unknown): HoldfastError {
  const problem = `The store ${file} cannot be written (${messageOf(cause)}).`;
  return new HoldfastError("STORE_UNWRITABLE", problem, {
    remedy: `Make the data directory ${dirname(file)} and its files writable, or choose another.`,
    cause,
  });
}

export function notAStore(file: string, reason: string): HoldfastError {
  return new HoldfastError("STORE_NOT_A_STORE", `${file} ${reason}, so it was left as it is.`, {
    remedy: "Move it away, restore the store from a backup, or choose another data directory.",
  });
}

export function tooNew(file: string, found: number, known: number): HoldfastError {
  const problem =
    `The store ${file} was written by a newer version of Holdfast: ` +
    `it has format ${found}, and this version reads up to format ${known}.`;
  return new HoldfastError("STORE_TOO_NEW", problem, {
    remedy: "Upgrade Holdfast, or choose another data directory.",
    details: { found, known },
  });
}

export function closed(file: string): HoldfastError {
  return new HoldfastError("STORE_CLOSED", `The store ${file} is closed.`, {
    remedy: "Close the store last, after everything that uses it.",
  });
}
