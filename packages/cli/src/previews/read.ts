import type { Preview, PreviewSummary } from "@holdfast/previews";
import { print, printJson, printTable } from "../output.js";
import { pullOf, type PullOptions } from "./arguments.js";
import { withPreviews, type WorkspaceOptions } from "./session.js";

export async function get(options: PullOptions): Promise<void> {
  const { workspace, json } = options;
  const pull = pullOf(options);
  const preview = await withPreviews(options, (previews) => previews.get(pull, { workspace }));
  if (json) printJson(preview);
  else print(preview.location);
}

export async function list(options: WorkspaceOptions): Promise<void> {
  const { workspace, json } = options;
  const listing = await withPreviews(options, (previews) => previews.list({ workspace }));
  if (json) return printJson(listing);
  if (listing.previews.length === 0) return print("There are no previews.");

  const heading = ["PULL REQUEST", "STATE", "LEFT", "SOURCE", "RATE", "REDACTED"];
  printTable([heading, ...listing.previews.map(cellsOf)]);
  print();
  print(sentenceOf(listing.summary));
}

export async function status(options: WorkspaceOptions): Promise<void> {
  const { workspace, json } = options;
  const summary = await withPreviews(options, (previews) => previews.status({ workspace }));
  if (json) printJson(summary);
  else print(sentenceOf(summary));
}

function cellsOf(preview: Preview): string[] {
  const { key, state, reapReason, hoursRemaining, sourceYardId, sampleRate, redacted } = preview;
  const lifetime = reapReason ? [`${state} (${reapReason})`, ""] : [state, `${hoursRemaining} h`];
  return [key, ...lifetime, sourceYardId, String(sampleRate), redacted.join(",")];
}

function sentenceOf({ live, reaped, expiringWithin24h, oldestLiveKey }: PreviewSummary): string {
  const counts = `${live} live, ${expiringWithin24h} expiring within 24 hours, ${reaped} reaped.`;
  return oldestLiveKey === null ? counts : `${counts} The oldest live one is ${oldestLiveKey}.`;
}
