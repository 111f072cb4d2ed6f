import { readFile } from "node:fs/promises";
import { buffer } from "node:stream/consumers";
import { legacyHookDecode } from "@exodus/bytes/encoding-lite.js";
import type { SweepInput, SweepResult } from "@holdfast/previews";
import { isPlainObject, messageOf } from "@holdfast/registry-core";
import { countOf, print, printJson, withProgress } from "../output.js";
import type { CommonOptions } from "../settings.js";
import { invalid, pullOf, type PullOptions } from "./arguments.js";
import { note, withPreviews, withPreviewsUnswept, type WorkspaceOptions } from "./session.js";

export interface SweepOptions extends WorkspaceOptions {
  state?: string[] | undefined;
  states?: string | undefined;
}

export async function close(options: PullOptions): Promise<void> {
  const { workspace, json } = options;
  const pull = pullOf(options);
  const result = await withPreviews(options, (previews) =>
    withProgress("Removing the fork", previews.close(pull, { workspace })),
  );
  if (result.failed) process.exitCode = 1;
  if (json) return printJson({ ok: !result.failed, ...result });
  // The log has named the cause.
  if (result.failed) return note(`holdfast: ${result.failed.key} is closed, but its fork is left.`);
  if (result.reaped) return print(`Closed the preview of ${result.reaped.key}.`);
  print(`${pull.repo}#${pull.number} has no live preview.`);
}

export async function sweep(options: SweepOptions): Promise<void> {
  const { workspace, json } = options;
  const input = await statesOf(options);
  const result = await withPreviewsUnswept(options, (previews) =>
    withProgress("Sweeping", previews.sweep(input, { workspace })),
  );
  const ok = result.failed.length === 0;
  if (!ok) process.exitCode = 1;
  if (json) printJson({ ok, ...result });
  else printSwept(result);
}

export async function forget(yardId: string, options: CommonOptions): Promise<void> {
  const result = await withPreviewsUnswept(options, (previews) =>
    withProgress("Trying once more to remove the fork", previews.forget(yardId)),
  );
  if (options.json) return printJson(result);
  if (result.removed) return print(`Removed the fork of ${result.key}.`);
  print(`Forgot the fork of ${result.key}. If ${result.name} still exists, remove it by hand.`);
}

function printSwept({ reaped, removed, failed }: SweepResult): void {
  for (const { key, reapReason } of reaped) print(`Reaped ${key} (${reapReason}).`);
  if (removed > 0) print(`Removed ${countOf(removed, "fork")}.`);
  // The log has named each one, with its cause.
  if (failed.length > 0) note(`holdfast: ${countOf(failed.length, "fork")} could not be removed.`);
  if (reaped.length + removed + failed.length === 0) print("There was nothing to remove.");
}

/** The service checks the keys and the states. */
async function statesOf({ state = [], states: file }: SweepOptions): Promise<SweepInput> {
  const inFile = file === undefined ? {} : await readStates(file);
  return { states: { ...inFile, ...Object.fromEntries(state.map(entryOf)) } } as SweepInput;
}

function entryOf(text: string): [string, string] {
  const mark = text.lastIndexOf("=");
  if (mark < 1) throw invalid("states", "Write --state as acme/payments#482=closed.");
  return [text.slice(0, mark), text.slice(mark + 1)];
}

async function readStates(file: string): Promise<object> {
  let states: unknown;
  try {
    const bytes = file === "-" ? await buffer(process.stdin) : await readFile(file);
    states = JSON.parse(legacyHookDecode(bytes));
  } catch (error) {
    throw invalid("states", `--states could not be read as JSON: ${messageOf(error)}`);
  }
  if (isPlainObject(states)) return states;
  throw invalid("states", '--states must hold an object like {"acme/payments#482": "closed"}.');
}
