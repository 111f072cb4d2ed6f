import { HoldfastError } from "@holdfast/registry-core";

/** The same for another owner's as for none, so that ids reveal nothing. */
export function notFound(what: string): HoldfastError {
  return new HoldfastError("NOT_FOUND", `There is no such ${what}.`);
}

export function invalidInput(field: string, problem: string): HoldfastError {
  return new HoldfastError("INVALID_INPUT", problem, { field });
}

export function pageLimit(limit: unknown = 50): number {
  if (typeof limit === "number" && Number.isInteger(limit) && limit >= 1 && limit <= 100) {
    return limit;
  }
  throw invalidInput("limit", "The limit must be a whole number from 1 to 100.");
}
