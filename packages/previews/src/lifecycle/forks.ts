// A fork belongs to a live preview, or else is on record as unowned: from before it is made, and
// from its preview's reaping until it is gone. Whoever has an unowned fork's lease may remove it.
import { basename, relative, resolve } from "node:path";
import { HoldfastError, type SealWrite } from "@holdfast/registry-core";
import {
  acquireLease,
  isLiveLease,
  type LeaseRequest,
  tryLease,
} from "@holdfast/registry-core/store-lease";
import type { FailedTeardown, ForgottenFork } from "../types/wire.js";
import type { ForkTarget } from "../yards/types.js";
import { isElsewhere, type OwnersAnswer, removeThroughOwner } from "./elsewhere.js";
import type { Environment } from "./environment.js";
import { withoutSecrets } from "./errors.js";
import { keys } from "./keys.js";
import {
  asJson,
  type ForkSecrets,
  readPull,
  type StoredFork,
  valueOf,
  withoutBuild,
  writePull,
} from "./records.js";
import { configuredSource } from "./sources.js";

const LEASE_MS = 60_000;

export type Removal = { removed: boolean } | { failure: FailedTeardown };
export type RemovalRequest = { yardId: string; whenBusy: "wait" | "skip" };

export function leaseOn({ store, registry }: Environment, yardId: string): LeaseRequest {
  return { store, clock: registry.clock, key: keys.lease(yardId), ttlMs: LEASE_MS };
}

export function storedFork(
  env: Environment,
  owner: Omit<StoredFork, "kind" | "name" | "sealed">,
  { kind, name, secret }: ForkTarget,
): StoredFork {
  const stored = kind === "postgres" ? name : relative(env.forksDir, name);
  return { ...owner, kind, name: stored, sealed: secret !== undefined };
}

export function placeOfFork(env: Environment, { kind, name }: StoredFork): string {
  return kind === "postgres" ? name : resolve(env.forksDir, name);
}

/** Where the fork is, also if that is another replica's directory. */
export async function shownPlaceOf(env: Environment, fork: StoredFork): Promise<string> {
  if (!fork.disk || !(await isElsewhere(env, fork))) return placeOfFork(env, fork);
  return resolve(fork.disk.dir, basename(env.forksDir), fork.name);
}

export function seal(fork: StoredFork, secrets: ForkSecrets): SealWrite[] {
  return fork.sealed
    ? [{ type: "seal", id: keys.sealed(fork.yardId), value: asJson(secrets) }]
    : [];
}

export async function secretsOf(env: Environment, fork: StoredFork): Promise<ForkSecrets> {
  if (!fork.sealed) return {};
  const record = await env.store.get(env.vault.keyOf(keys.sealed(fork.yardId)));
  if (record) return (await env.vault.open(record)) as ForkSecrets;
  throw new HoldfastError("PREVIEW_NOT_FOUND", `The fork of ${fork.key} has been removed.`);
}

/** Leaves alone a fork that has gone live. `whenBusy` is for one in other hands. Never rejects. */
export async function removeIfUnowned(
  env: Environment,
  fork: StoredFork,
  whenBusy: "wait" | "skip",
): Promise<Removal> {
  try {
    if (await isElsewhere(env, fork)) {
      const isBusy = isLiveLease(await env.store.get(keys.lease(fork.yardId)));
      if (isBusy && whenBusy === "skip") return { removed: false };
      const answer = await removeThroughOwner(env, fork, whenBusy).catch(async (error: unknown) => {
        // Its owner may have removed it meanwhile, and then no replica knows it.
        if (await env.store.get(keys.unowned(fork.yardId))) throw error;
        return { removed: false };
      });
      if (answer) return answer;
    }
    return await removeHere(env, fork, whenBusy);
  } catch (error) {
    const message = reportLeftover(env, fork, error);
    return { failure: { yardId: fork.yardId, key: fork.key, message } };
  }
}

/** For another replica, which does not have the fork's disk. */
export async function removeIfHere(
  env: Environment,
  { yardId, whenBusy }: RemovalRequest,
): Promise<OwnersAnswer | null> {
  const fork = valueOf<StoredFork>(await env.store.get(keys.unowned(yardId)));
  if (!fork || (await isElsewhere(env, fork))) return null;
  return removeHere(env, fork, whenBusy).catch((error: unknown) => {
    throw new HoldfastError("TEARDOWN_FAILED", withoutSecrets(error, env.registry.secrets).message);
  });
}

async function removeHere(
  env: Environment,
  fork: StoredFork,
  whenBusy: "wait" | "skip",
): Promise<OwnersAnswer> {
  const request = leaseOn(env, fork.yardId);
  const leasing = whenBusy === "wait" ? acquireLease(request, env.stopping) : tryLease(request);
  await using lease = await leasing;
  if (!lease) return { removed: false };
  // A build that lost its lease may be about to go live. With this commit it no longer can.
  if (!(await disown(env, fork))) return { removed: false };
  await tearDownAsStored(env, fork);
  return { removed: true };
}

/** Tries teardown once more, and takes the fork off the record whatever comes of that. */
export async function giveUp(env: Environment, yardId: string): Promise<ForgottenFork> {
  const findUnowned = async (): Promise<StoredFork> => {
    const fork = valueOf<StoredFork>(await env.store.get(keys.unowned(yardId)));
    if (fork) return fork;
    throw new HoldfastError("YARD_NOT_FOUND", "No fork with that id is waiting to be removed.", {
      remedy: "A sweep names those that are. Close a live preview first.",
    });
  };
  const found = await findUnowned();
  if (await isElsewhere(env, found)) {
    const answer = await removeThroughOwner(env, found, "wait").catch(() => undefined);
    if (answer?.removed) return forgotten(env, found, true);
  }
  await using _lease = await acquireLease(leaseOn(env, yardId), env.stopping);
  const fork = await findUnowned();
  // If it has gone live meanwhile, this look fails.
  if (!(await disown(env, fork))) await findUnowned();
  const removed =
    !(await isElsewhere(env, fork)) &&
    (await tearDownAsStored(env, fork).then(
      () => true,
      () => false,
    ));
  if (!removed) await forget(env, fork);
  return forgotten(env, fork, removed);
}

async function forgotten(
  env: Environment,
  fork: StoredFork,
  removed: boolean,
): Promise<ForgottenFork> {
  return { yardId: fork.yardId, key: fork.key, name: await shownPlaceOf(env, fork), removed };
}

async function tearDownAsStored(env: Environment, fork: StoredFork): Promise<void> {
  const { secret } = await secretsOf(env, fork);
  if (fork.sealed && secret === undefined) return forget(env, fork);
  const target = { kind: fork.kind, name: placeOfFork(env, fork), ...(secret && { secret }) };
  await tearDown(env, fork, target).catch(async (error: unknown) => {
    const renewed = await withPresentPassword(env, fork, target);
    if (!renewed) throw error;
    await tearDown(env, fork, renewed);
  });
}

/** Only for the same server: on another, teardown would find no fork and so forget it. */
async function withPresentPassword(
  env: Environment,
  fork: StoredFork,
  target: ForkTarget,
): Promise<ForkTarget | undefined> {
  if (!target.secret) return undefined;
  const source = await configuredSource(env, fork.workspace, fork.sourceYardId);
  if (source?.address.kind !== fork.kind) return undefined;
  const { driver, address } = source;
  const { secret } = driver.chooseTarget(address, { id: fork.yardId, directory: env.forksDir });
  if (!secret || secret === target.secret) return undefined;
  const isSameServer = driver.describe(secret) === driver.describe(target.secret);
  return isSameServer ? { ...target, secret } : undefined;
}

/** Takes the fork off the builds that may go live. Gives `false` unless it is unowned. */
export async function disown(env: Environment, fork: StoredFork): Promise<boolean> {
  for (;;) {
    const { pull, checks } = await readPull(env.store, fork);
    if (!(await env.store.get(keys.unowned(fork.yardId)))) return false;
    if (!pull.builds.includes(fork.yardId)) return true;
    const write = writePull(fork, withoutBuild(pull, fork.yardId));
    if ((await env.store.commit(checks, [write])).ok) return true;
  }
}

export async function tearDown(
  env: Environment,
  fork: StoredFork,
  target: ForkTarget,
): Promise<void> {
  await (await env.driverFor(fork.kind)).teardown(target);
  await forget(env, fork);
}

export async function forget(env: Environment, fork: StoredFork): Promise<void> {
  const records = [keys.unowned(fork.yardId), env.vault.keyOf(keys.sealed(fork.yardId))];
  const deletes = records.map((key) => ({ type: "delete" as const, key }));
  await env.store.commit([], deletes);
}

export function reportLeftover(env: Environment, fork: StoredFork, error: unknown): string {
  const { message } = withoutSecrets(error, env.registry.secrets);
  const problem = `The fork ${fork.name} of ${fork.key} could not be removed: ${message}`;
  const remedy = `Sweeps try again, until "holdfast previews forget ${fork.yardId}".`;
  env.registry.logger.warn(`${problem} ${remedy}`);
  return message;
}
