import { stripVTControlCharacters } from "node:util";
import { isHoldfastError, messageOf } from "@holdfast/registry-core";

export interface Failure {
  code: string;
  message: string;
}

/** Says on stderr why one of several items failed, and makes the command fail once it is done. */
export function reportFailure(subject: string, error: unknown): Failure {
  const message = messageOf(error);
  process.stderr.write(stripVTControlCharacters(`holdfast: ${subject}: ${message}\n`));
  process.exitCode = 1;
  if (!isHoldfastError(error)) return { code: "FAILED", message };
  // The gateway keeps a contract's own code in the details.
  const own = error.details?.code;
  return { code: typeof own === "string" ? own : error.code, message };
}
