// From options as people type them to the service's input. No message repeats what was typed,
// since a connection URL may have been given to the wrong option.
import type { PullRequest } from "@holdfast/previews";
import { HoldfastError } from "@holdfast/registry-core";
import type { WorkspaceOptions } from "./session.js";

export interface PullOptions extends WorkspaceOptions {
  repo: string;
  number: string;
}

export function invalid(field: string, problem: string): HoldfastError {
  return new HoldfastError("INVALID_INPUT", problem, { field });
}

export function pullOf({ repo, number }: PullOptions): PullRequest {
  const digits = /^#?(0*[1-9]\d*)$/.exec(number.trim())?.[1];
  if (!digits) throw invalid("number", "--number must be a pull request's number, such as 482.");
  const name = notUrl(repo, "repo", "--repo takes a name such as acme/payments, not a URL.");
  return { repo: name, number: Number(digits) };
}

/** For a name that the service may repeat in an error. */
export function notUrl(text: string, field: string, problem: string): string {
  if (text.includes("://")) throw invalid(field, problem);
  return text;
}

export function yardIdOf(text: string): string {
  return notUrl(text, "sourceYardId", "A Yard is named by its id in the config, not by a URL.");
}

export function fieldsOf(lists: readonly string[]): string[] {
  const fields = lists.flatMap((list) => list.split(",")).map((field) => field.trim());
  return fields
    .filter((field) => field !== "")
    .map((field) => notUrl(field, "redact", "--redact takes names of fields, not a URL."));
}

export function sampleRateOf(text: string): number {
  const percent = /^(.*)%\s*$/.exec(text)?.[1];
  // Moving the point keeps 0.7% equal to 0.007, which dividing does not.
  const rate = percent === undefined ? decimalOf(text) : Number(`${decimalOf(percent)}e-2`);
  if (rate > 0 && rate <= 1) return rate;
  const problem = "--sample-rate must be above 0 and at most 1.";
  throw invalid("sampleRate", `${problem} For a quarter of the rows, give 0.25 or 25%.`);
}

/** `NaN` if it is no number, which the service takes for the default. */
export function hoursOf(text: string): number {
  return decimalOf(text.replace(/h\s*$/i, ""));
}

/** A comma is a decimal point, except where it may also group thousands. */
function decimalOf(text: string): number {
  const mayGroup = /^\s*[1-9]\d{0,2},\d{3}\s*$/.test(text);
  return mayGroup ? Number.NaN : Number(text.replace(",", "."));
}

/** The value of the variable that an option such as `--source-env` names. */
export function variableOf(name: string | undefined, option: string): string | undefined {
  if (name === undefined) return undefined;
  if (!/^[A-Za-z_]\w*$/.test(name.trim())) {
    throw invalid("source", `${option} takes a variable's name, such as DATABASE_URL, with no $.`);
  }
  const value = process.env[name.trim()]?.trim();
  if (!value) throw invalid("source", `${option} names ${name.trim()}, which is not set.`);
  return value;
}
