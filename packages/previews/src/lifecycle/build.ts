// One attempt at a preview: its intent, its fork, and the commit that makes it live.
import { randomBytes } from "node:crypto";
import { mkdir } from "node:fs/promises";
import { HoldfastError, type SealWrite, type StoreWrite } from "@holdfast/registry-core";
import { type StoreLease, tryLease } from "@holdfast/registry-core/store-lease";
import type { BuiltFork, ForkProgress, ForkRequest, ForkTarget } from "../yards/types.js";
import type { Environment } from "./environment.js";
import { abortError, previewClosed } from "./errors.js";
import { disown, forget, leaseOn, reportLeftover, seal, storedFork, tearDown } from "./forks.js";
import type { CheckedOpen } from "./input.js";
import { keys, type Place } from "./keys.js";
import { countCreated } from "./meter.js";
import {
  type LivePreview,
  type PullEvent,
  type PullState,
  put,
  readPull,
  type StoredFork,
  withoutBuild,
  writePull,
} from "./records.js";
import { refuseEphemeral, type Source } from "./sources.js";
import type { Turns } from "./turns.js";

export interface Opening {
  readonly input: CheckedOpen;
  readonly place: Place;
  readonly source: Source;
  readonly event: PullEvent | undefined;
  readonly signal: AbortSignal;
  readonly onProgress: ((progress: ForkProgress) => void) | undefined;
}

export interface Opened {
  readonly preview: LivePreview;
  /** Known at once only to the attempt that made the fork. */
  readonly location?: string;
}

interface Attempt extends Opening {
  readonly fork: StoredFork;
  readonly target: ForkTarget;
  readonly lease: StoreLease;
  /** The source has let it in, so from now on there may be something to tear down. */
  isAdmitted: boolean;
}

const newId = (prefix: string): string => `${prefix}_${randomBytes(8).toString("hex")}`;

export function forkRequestOf(opening: Opening, signal: AbortSignal): ForkRequest {
  const { input, source, onProgress } = opening;
  const { key, redact, redactIsDefault, sampleRate } = input;
  const request = { key, redact, redactIsDefault, sampleRate, settings: source.settings, signal };
  return onProgress ? { ...request, onProgress } : request;
}

/** The deadline is the only thing that a refresh changes. */
export async function refreshed(
  env: Environment,
  live: LivePreview,
  { ttlMs }: CheckedOpen,
): Promise<LivePreview> {
  return { ...live, expiresAt: (await env.store.now()) + ttlMs };
}

/** Gives `undefined`, with nothing left behind, if the caller has to look at the key again. */
export async function build(
  env: Environment,
  turns: Turns,
  opening: Opening,
  seen: PullState,
): Promise<Opened | undefined> {
  const yardId = newId("yard");
  const { id: sourceYardId, driver, address } = opening.source;
  const target = driver.chooseTarget(address, { id: yardId, directory: env.forksDir });
  const disk = target.kind === "postgres" ? undefined : await env.disk.mark();
  const fork = storedFork(env, { ...opening.place, yardId, sourceYardId, disk }, target);
  await using lease = await tryLease(leaseOn(env, yardId));
  if (!lease) return undefined;
  const attempt: Attempt = { ...opening, fork, target, lease, isAdmitted: false };
  if (!(await storeIntent(env, attempt, seen))) return undefined;

  try {
    await admit(env, attempt);
    return await conclude(env, attempt, await forkWhileWanted(env, turns, attempt));
  } finally {
    await discardUnlessLive(env, attempt).catch((error) => reportLeftover(env, fork, error));
  }
}

function intentWrites({ fork, target, isAdmitted }: Attempt): (StoreWrite | SealWrite)[] {
  const secrets = isAdmitted ? { secret: target.secret } : {};
  return [put(keys.unowned(fork.yardId), fork), ...seal(fork, secrets)];
}

/**
 * After the intent, so that a close during a slow login finds the attempt. A connection is stored
 * only once it has worked, since teardown with a mistyped one would fail for ever.
 */
async function admit(env: Environment, attempt: Attempt): Promise<void> {
  await refuseEphemeral(env, attempt.source);
  attempt.isAdmitted = true;
  if (attempt.fork.sealed) await env.vault.commit([], intentWrites(attempt));
}

async function storeIntent(env: Environment, attempt: Attempt, seen: PullState): Promise<boolean> {
  const { place, fork, event } = attempt;
  const builds = [...seen.pull.builds, fork.yardId];
  const pull = writePull(place, { builds, latestEvent: event ?? seen.pull.latestEvent });
  return (await env.vault.commit(seen.checks, [pull, ...intentWrites(attempt)])).ok;
}

/** Gives up, with `undefined`, as soon as the key is closed or another attempt has won. */
async function forkWhileWanted(
  env: Environment,
  turns: Turns,
  attempt: Attempt,
): Promise<BuiltFork | undefined> {
  const { source, place, fork, target, lease } = attempt;
  const unwanted = new AbortController();
  const signal = AbortSignal.any([attempt.signal, lease.signal, unwanted.signal]);
  const look = async (): Promise<void> => {
    const { pull, live } = await readPull(env.store, place);
    if (live || !pull.builds.includes(fork.yardId)) unwanted.abort();
  };
  // A look that fails costs only time: the last commit decides.
  const unwatch = env.store.watch(keys.pull(place), () => void look().catch(() => undefined));
  try {
    // A close that came before the watch must not wait for this build's turn.
    await look();
    return await turns.run(async () => {
      await look();
      signal.throwIfAborted();
      if (target.kind !== "postgres") await mkdir(env.forksDir, { recursive: true, mode: 0o700 });
      return source.driver.fork(source.address, { ...forkRequestOf(attempt, signal), target });
    }, signal);
  } catch (error) {
    if (attempt.signal.aborted) throw abortError(attempt.signal);
    if (lease.signal.aborted) throw leaseLost(place);
    if (unwanted.signal.aborted) return undefined;
    throw error;
  } finally {
    unwatch();
  }
}

/**
 * Whoever takes over a lapsed lease first strikes the fork from `builds`, so the check of that
 * record also fences off an attempt that has stalled.
 */
async function conclude(
  env: Environment,
  attempt: Attempt,
  built: BuiltFork | undefined,
): Promise<Opened | undefined> {
  const { place, fork, target, lease, input, signal } = attempt;
  for (;;) {
    const { pull, live, checks } = await readPull(env.store, place);
    if (signal.aborted) throw abortError(signal);
    if (!pull.builds.includes(fork.yardId)) {
      throw (await isStillHeld(lease)) ? previewClosed(place.key) : leaseLost(place);
    }
    const done = writePull(place, withoutBuild(pull, fork.yardId));
    if (live) {
      const preview = await refreshed(env, live, input);
      const writes = [done, put(keys.live(place), preview)];
      if ((await env.store.commit(checks, writes)).ok) return { preview };
      continue;
    }
    if (!built) return undefined;

    const { location } = built;
    const preview = newPreview(attempt, built, await env.store.now());
    const meter = await countCreated(env, place.workspace);
    const owned: StoreWrite = { type: "delete", key: keys.unowned(fork.yardId) };
    const sealed = seal(fork, { secret: target.secret, location });
    const writes = [done, owned, put(keys.live(place), preview), meter.write, ...sealed];
    if ((await env.vault.commit([...checks, meter.check], writes)).ok) return { preview, location };
  }
}

function newPreview(attempt: Attempt, { tables, warnings }: BuiltFork, now: number): LivePreview {
  const { repo, number, redact, sampleRate, ttlMs } = attempt.input;
  return {
    id: newId("prev"),
    repo,
    number,
    redacted: redact,
    sampleRate,
    createdAt: now,
    expiresAt: now + ttlMs,
    fork: attempt.fork,
    tables,
    warnings,
  };
}

/** Asks the store, since a commit that seemed to fail may have gone through. */
async function discardUnlessLive(env: Environment, attempt: Attempt): Promise<void> {
  const { place, fork, target } = attempt;
  if (!(await disown(env, fork))) {
    const { live } = await readPull(env.store, place);
    if (live?.fork.yardId === fork.yardId) return;
    // A sweep took this attempt for dead and forgot it, but the build has gone on since.
    await env.vault.commit([], intentWrites(attempt));
  }
  await (attempt.isAdmitted ? tearDown(env, fork, target) : forget(env, fork));
}

/** By the store, since the clock of a machine that was suspended may have stood still. */
async function isStillHeld(lease: StoreLease): Promise<boolean> {
  await lease.commit([], []).catch(() => undefined);
  return lease.isHeld();
}

function leaseLost({ key }: Place): HoldfastError {
  const problem = `The build of ${key} stalled for so long that it was given up.`;
  return new HoldfastError("LEASE_LOST", problem, { retryable: true, remedy: "Open it again." });
}
