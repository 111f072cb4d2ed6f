import { isUtf8 } from "node:buffer";

import { HoldfastError } from "@holdfast/registry-core";

import { LARGEST_DOCUMENT } from "./collection.js";

/** `where` names a place, and never what stands there. */
export const corrupt = (where: string, problem: string, remedy?: string): HoldfastError =>
  new HoldfastError("SOURCE_CORRUPT", `${where} ${problem}.`, { remedy });

export const tooLarge = (where: string): HoldfastError =>
  corrupt(where, `is larger than ${LARGEST_DOCUMENT / 2 ** 20} MiB, the limit for one document`);

export const changed = (path: string): HoldfastError =>
  new HoldfastError("SOURCE_CHANGED", `${path} changed while it was being read.`, {
    remedy: "Open the preview again.",
    retryable: true,
  });

/** The parser's own message quotes the text, so it is dropped. */
export function parseDocument(
  json: Buffer,
  where: () => string,
  reshape: (text: string) => string = String,
): unknown {
  if (!isUtf8(json)) throw corrupt(where(), "is not UTF-8", "Save it as UTF-8.");
  try {
    return JSON.parse(reshape(json.toString()));
  } catch {
    throw corrupt(where(), "is not valid JSON");
  }
}

// The system's messages name the file, and in a folder a file's name is a key.
const systemCodeOf = (error: unknown): string | undefined =>
  error instanceof Error && "syscall" in error ? (error as NodeJS.ErrnoException).code : undefined;

export function readFailure(path: string, error: unknown): unknown {
  const code = systemCodeOf(error);
  if (!code) return error;
  const problem = code === "ENOENT" ? "does not exist" : `cannot be read (${code})`;
  return new HoldfastError("SOURCE_UNREADABLE", `The collection ${path} ${problem}.`);
}

export function writeFailure(path: string, error: unknown): unknown {
  const code = systemCodeOf(error);
  if (!code) return error;
  if (code !== "ENOSPC" && code !== "EDQUOT") {
    return new HoldfastError("FORK_FAILED", `The fork ${path} cannot be written (${code}).`);
  }
  return new HoldfastError("DISK_FULL", `The disk has no room for the fork ${path}.`, {
    remedy: "Free some space, or lower the sample rate.",
    retryable: true,
  });
}
