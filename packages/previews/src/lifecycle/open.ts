import { HoldfastError } from "@holdfast/registry-core";
import type { OpenResult, PreviewDetail, PreviewPlan } from "../types/wire.js";
import { build, forkRequestOf, type Opened, type Opening, refreshed } from "./build.js";
import { isElsewhere, whereElse } from "./elsewhere.js";
import type { Environment } from "./environment.js";
import { abortError, eventStale } from "./errors.js";
import { secretsOf, shownPlaceOf } from "./forks.js";
import { keys, type Place } from "./keys.js";
import { isStale, type LivePreview, put, readPull, writePull } from "./records.js";
import { refuseEphemeral } from "./sources.js";
import type { Turns } from "./turns.js";
import { viewOf } from "./views.js";

export async function openPreview(
  env: Environment,
  turns: Turns,
  opening: Opening,
): Promise<OpenResult> {
  const opened = await refreshOrBuild(env, turns, opening);
  const detail = await detailOf(env, opened);
  const created = opened.location !== undefined;
  if (!created) detail.warnings.unshift(...differences(opening, opened.preview));
  return { ...detail, created };
}

export async function planPreview(
  env: Environment,
  turns: Turns,
  opening: Opening,
): Promise<PreviewPlan> {
  const { input, source, signal } = opening;
  await refuseEphemeral(env, source);
  const { tables, warnings } = await turns
    .run(() => source.driver.plan(source.address, forkRequestOf(opening, signal)), signal)
    .catch((error: unknown) => {
      throw signal.aborted ? abortError(signal) : error;
    });
  const { key, repo, number, redact, sampleRate } = input;
  const asked = { key, repo, number, sourceYardId: source.id, redacted: [...redact], sampleRate };
  return { ...asked, tables: [...tables], warnings: [...warnings] };
}

export async function lookUpPreview(env: Environment, place: Place): Promise<PreviewDetail> {
  const { live } = await readPull(env.store, place);
  if (live) return detailOf(env, { preview: live });
  throw new HoldfastError("PREVIEW_NOT_FOUND", `${place.key} has no live preview.`);
}

async function refreshOrBuild(env: Environment, turns: Turns, opening: Opening): Promise<Opened> {
  const { place, event, input, source, signal } = opening;
  let isSourceChecked = false;
  for (;;) {
    if (signal.aborted) throw abortError(signal);
    const seen = await readPull(env.store, place);
    if (isStale(event, seen.pull)) throw eventStale(place.key);

    // A plain refresh must work while the source is down.
    if (!isSourceChecked && seen.live && seen.live.fork.sourceYardId !== source.id) {
      await refuseEphemeral(env, source);
      isSourceChecked = true;
    } else if (seen.live) {
      const preview = await refreshed(env, seen.live, input);
      const noted = event ? [writePull(place, { ...seen.pull, latestEvent: event })] : [];
      const writes = [put(keys.live(place), preview), ...noted];
      if ((await env.store.commit(seen.checks, writes)).ok) return { preview };
    } else {
      const opened = await build(env, turns, opening, seen);
      if (opened) return opened;
    }
  }
}

async function detailOf(env: Environment, { preview, location }: Opened): Promise<PreviewDetail> {
  const { fork, tables, warnings } = preview;
  const elsewhere = (await isElsewhere(env, fork))
    ? [`The fork is a file ${whereElse(fork)}.`]
    : [];
  return {
    ...viewOf(preview, await env.store.now()),
    location: location ?? (await secretsOf(env, fork)).location ?? (await shownPlaceOf(env, fork)),
    tables: [...tables],
    warnings: [...elsewhere, ...warnings],
  };
}

function differences({ input, source }: Opening, live: LivePreview): string[] {
  const asSet = (names: readonly string[]): string =>
    JSON.stringify([...new Set(names.map((name) => name.toLowerCase()))].sort());
  const kept = [
    source.id !== live.fork.sourceYardId && `source ${live.fork.sourceYardId}`,
    input.sampleRate !== live.sampleRate && `sample rate ${live.sampleRate}`,
    asSet(input.redact) !== asSet(live.redacted) && `redaction of ${live.redacted.join(", ")}`,
  ].filter((it) => it !== false);
  if (kept.length === 0) return [];
  const problem = `The live preview keeps its ${kept.join(" and its ")}: only its deadline changed.`;
  return [`${problem} To apply other settings, close it and open it again.`];
}
