// Checks what callers send, which may be any JSON.
import { isPlainObject } from "@holdfast/registry-core";
import type { PullRequest } from "../types/wire.js";
import { invalidInput } from "./errors.js";
import type { PullEvent } from "./records.js";

const DEFAULT_REDACT = ["participantDids"];
const DEFAULT_SAMPLE_RATE = 0.25;
const DEFAULT_TTL_HOURS = 72;
const MAX_TTL_HOURS = 336;
const MAX_NAME_LENGTH = 200;
const MAX_REDACTED_FIELDS = 1000;
export const HOUR_MS = 3_600_000;

const OPEN_FIELDS = ["repo", "number", "sourceYardId", "redact", "sampleRate", "ttlHours"];
const STATES: readonly unknown[] = ["open", "closed", "merged"];

export interface CheckedPull extends PullRequest {
  readonly key: string;
}

export interface CheckedOpen extends CheckedPull {
  readonly sourceYardId: string | undefined;
  readonly redact: readonly string[];
  readonly redactIsDefault: boolean;
  readonly sampleRate: number;
  readonly ttlMs: number;
}

export function checkPull(input: unknown): CheckedPull {
  return pullOf(fieldsOf(input, ["repo", "number"]));
}

export function checkOpen(input: unknown): CheckedOpen {
  const fields = fieldsOf(input, OPEN_FIELDS);
  const { sourceYardId, redact, sampleRate = DEFAULT_SAMPLE_RATE } = fields;
  const pull = pullOf(fields);
  if (sourceYardId !== undefined && !isName(sourceYardId)) {
    throw invalidInput("sourceYardId", "sourceYardId must be the id of a Yard.");
  }
  if (typeof sampleRate !== "number" || !(sampleRate > 0 && sampleRate <= 1)) {
    const problem = "sampleRate must be a number above 0 and at most 1.";
    throw invalidInput("sampleRate", problem, "For a quarter of the rows, give 0.25.");
  }
  return {
    ...pull,
    sourceYardId: sourceYardId?.trim(),
    redact: redact === undefined ? DEFAULT_REDACT : redactOf(redact),
    redactIsDefault: redact === undefined,
    sampleRate,
    ttlMs: Math.ceil(ttlHoursOf(fields.ttlHours) * HOUR_MS),
  };
}

/** The keys, in lower case, of the pull requests that are known to be over. */
export function closedKeysOf(input: unknown): Set<string> {
  const { states = {} } = fieldsOf(input, ["states"]);
  if (!isPlainObject(states)) {
    throw invalidInput("states", 'states must be like { "acme/payments#482": "closed" }.');
  }
  const closed = new Set<string>();
  for (const [key, given] of Object.entries(states)) {
    // GitHub's command line prints them in capitals.
    const state = typeof given === "string" ? given.trim().toLowerCase() : given;
    if (!/^[^#]+#\d+\s*$/.test(key)) {
      throw invalidInput("states", `${quoted(key)} is not a key such as "acme/payments#482".`);
    }
    if (!STATES.includes(state)) {
      throw invalidInput("states", `The state of ${quoted(key)} must be open, closed or merged.`);
    }
    if (state !== "open") closed.add(key.trim().toLowerCase());
  }
  return closed;
}

export function eventOf(at: number | undefined, closed: boolean): PullEvent | undefined {
  if (at === undefined) return undefined;
  if (Number.isFinite(at)) return { at, closed };
  throw invalidInput("eventAt", "eventAt must be a time in milliseconds.");
}

export function quoted(text: string): string {
  return JSON.stringify(text.slice(0, MAX_NAME_LENGTH));
}

/** A misspelt `redact` must not quietly give a fork that has the fields in it. */
function fieldsOf(input: unknown, known: readonly string[]): Record<string, unknown> {
  const remedy = `The fields are ${known.join(", ")}.`;
  if (!isPlainObject(input)) throw invalidInput("input", "The input must be an object.", remedy);
  const stray = Object.keys(input).find((it) => !known.includes(it) && input[it] !== undefined);
  if (stray === undefined) return input;
  throw invalidInput(stray.slice(0, MAX_NAME_LENGTH), `${quoted(stray)} is not a field.`, remedy);
}

function pullOf({ repo, number }: Record<string, unknown>): CheckedPull {
  if (!isName(repo) || repo.includes("#")) {
    const problem = `repo must be a name of 1 to ${MAX_NAME_LENGTH} characters, without "#".`;
    throw invalidInput("repo", problem, 'Give one such as "acme/payments".');
  }
  if (typeof number !== "number" || !Number.isSafeInteger(number) || number < 1) {
    throw invalidInput("number", "number must be the pull request's number, a positive integer.");
  }
  return { repo: repo.trim(), number, key: `${repo.trim()}#${number}` };
}

function redactOf(redact: unknown): string[] {
  const isList = Array.isArray(redact) && redact.length > 0 && redact.length <= MAX_REDACTED_FIELDS;
  if (!isList || !redact.every(isName)) {
    const problem = `redact must be a list of 1 to ${MAX_REDACTED_FIELDS} field names.`;
    throw invalidInput("redact", problem, 'Give one such as ["email", "customers.phone"].');
  }
  return [...new Set(redact.map((name) => name.trim()))];
}

function ttlHoursOf(given: unknown): number {
  const isValid = typeof given === "number" && Number.isFinite(given) && given > 0;
  return isValid ? Math.min(given, MAX_TTL_HOURS) : DEFAULT_TTL_HOURS;
}

export function isName(value: unknown): value is string {
  if (typeof value !== "string" || value.length > MAX_NAME_LENGTH) return false;
  return /^[^\p{Cc}\p{Cs}]+$/u.test(value.trim());
}
