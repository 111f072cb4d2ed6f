import type { StoreWrite } from "@holdfast/registry-core";
import type { CloseResult, ReapReason, SweepResult } from "../types/wire.js";
import type { Environment } from "./environment.js";
import { removeIfUnowned } from "./forks.js";
import { HOUR_MS } from "./input.js";
import { keys, LIVE, type Place, UNOWNED } from "./keys.js";
import {
  isStale,
  type LivePreview,
  type PullEvent,
  put,
  readPull,
  type ReapedPreview,
  type StoredFork,
  valuesUnder,
  writePull,
} from "./records.js";
import { Turns } from "./turns.js";
import { viewOf } from "./views.js";

const REAPED_KEPT_MS = 7 * 24 * HOUR_MS;
const TEARDOWNS_AT_ONCE = 4;

export async function closePreview(
  env: Environment,
  place: Place,
  event: PullEvent | undefined,
): Promise<CloseResult> {
  const { reaped, stale } = await markClosed(env, place, event);
  if (!reaped) return { reaped: null, stale };
  const removal = await removeIfUnowned(env, reaped.fork, "wait");
  const result = { reaped: viewOf(reaped, reaped.reapedAt), stale };
  return "failure" in removal ? { ...result, failed: removal.failure } : result;
}

/** Everything is reaped before any fork is touched, since a database may be slow to answer. */
export async function sweep(
  env: Environment,
  workspace: string | undefined,
  closedKeys: ReadonlySet<string>,
): Promise<SweepResult> {
  const scope = workspace === undefined ? "" : `${workspace}/`;
  const unowned = async (): Promise<StoredFork[]> => {
    const forks = await valuesUnder<StoredFork>(env.store, UNOWNED);
    return forks.filter((fork) => workspace === undefined || fork.workspace === workspace);
  };
  const isClosed = ({ key }: Place): boolean => closedKeys.has(key.toLowerCase());
  const reaped: (ReapedPreview | undefined)[] = [];

  // Builds first: one that goes live meanwhile is then found among the live previews.
  for (const fork of (await unowned()).filter(isClosed)) {
    reaped.push((await markClosed(env, fork)).reaped);
  }
  const now = await env.store.now();
  for (const { fork, expiresAt } of await valuesUnder<LivePreview>(env.store, LIVE + scope)) {
    if (isClosed(fork)) reaped.push((await markClosed(env, fork)).reaped);
    else if (now >= expiresAt) reaped.push(await markIfExpired(env, fork));
  }

  const previews = reaped.filter((it) => it !== undefined).map((it) => viewOf(it, now));
  return { reaped: previews, ...(await removeAll(env, await unowned())) };
}

async function removeAll(
  env: Environment,
  forks: readonly StoredFork[],
): Promise<Omit<SweepResult, "reaped">> {
  const result: Omit<SweepResult, "reaped"> = { removed: 0, failed: [] };
  const remove = async (fork: StoredFork): Promise<void> => {
    if (env.stopping.aborted) return;
    const removal = await removeIfUnowned(env, fork, "skip");
    if ("failure" in removal) result.failed.push(removal.failure);
    else if (removal.removed) result.removed++;
  };
  // Files take turns apart from databases, so that they never wait for a server that is down.
  const files = new Turns(() => TEARDOWNS_AT_ONCE);
  const databases = new Turns(() => TEARDOWNS_AT_ONCE);
  const turnsOf = ({ kind }: StoredFork): Turns => (kind === "postgres" ? databases : files);
  await Promise.all(forks.map((fork) => turnsOf(fork).run(() => remove(fork))));
  return result;
}

async function markClosed(
  env: Environment,
  place: Place,
  event?: PullEvent,
): Promise<{ reaped?: ReapedPreview | undefined; stale: boolean }> {
  for (;;) {
    const { pull, live, checks } = await readPull(env.store, place);
    if (isStale(event, pull)) return { stale: true };
    if (!live && !event && pull.builds.length === 0) return { stale: false };
    const reaped = live && asReaped(live, "closed", await env.store.now());
    const closed = writePull(place, { builds: [], latestEvent: event ?? pull.latestEvent });
    const writes = [closed, ...(reaped ? reapWrites(reaped) : [])];
    if ((await env.store.commit(checks, writes)).ok) return { reaped, stale: false };
  }
}

async function markIfExpired(env: Environment, place: Place): Promise<ReapedPreview | undefined> {
  for (;;) {
    const { live, checks } = await readPull(env.store, place);
    const now = await env.store.now();
    if (!live || now < live.expiresAt) return undefined;
    const reaped = asReaped(live, "expired", now);
    if ((await env.store.commit(checks, reapWrites(reaped))).ok) return reaped;
  }
}

function asReaped(live: LivePreview, reapReason: ReapReason, reapedAt: number): ReapedPreview {
  const { tables: _tables, warnings: _warnings, ...preview } = live;
  return { ...preview, reapedAt, reapReason };
}

function reapWrites(reaped: ReapedPreview): StoreWrite[] {
  const { id, fork, reapedAt } = reaped;
  return [
    { type: "delete", key: keys.live(fork) },
    put(keys.reaped(fork.workspace, id), reaped, reapedAt + REAPED_KEPT_MS),
    put(keys.unowned(fork.yardId), fork),
  ];
}
