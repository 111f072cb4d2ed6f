import { randomUUID } from "node:crypto";
import { deferred } from "@holdfast/registry-core";
import { acquireLease, isLiveLease, type StoreLease } from "@holdfast/registry-core/store-lease";
import { readAll } from "@holdfast/registry-core/store-scan";
import type { Environment } from "../environment.js";
import { runtimeRemoved } from "../errors.js";
import { isCurrent, lockKey, readRow, type Row, rowOf, usesPrefix } from "./rows.js";

export const LEASE_TTL_MS = 60_000;
/** A lease that expires changes no key, and a store's notice of a change may be lost. */
const RECHECK_MS = 1000;

function take(env: Environment, key: string, signal: AbortSignal): Promise<StoreLease> {
  const request = { store: env.store, clock: env.registry.clock, key, ttlMs: LEASE_TTL_MS };
  return acquireLease(request, signal);
}

/** Waits until no process is provisioning or removing the row's runtime. */
export function lockRuntime(env: Environment, row: Row): Promise<StoreLease> {
  return take(env, lockKey(row), env.stopping);
}

/** This process's notice to the others that it uses a runtime. */
export interface RuntimeUse extends AsyncDisposable {
  readonly isCurrent: () => boolean;
  readonly assertCurrent: () => void;
  /** False once a prune elsewhere could not see this use. */
  readonly isHeld: () => boolean;
}

/** Runs a step that a removal may pull the ground from under, and then names that as the cause. */
export async function whileCurrent<T>(
  { assertCurrent }: Pick<RuntimeUse, "assertCurrent">,
  step: () => Promise<T>,
): Promise<T> {
  assertCurrent();
  try {
    return await step();
  } catch (error) {
    assertCurrent();
    throw error;
  }
}

/** The caller must then write the row, so that a prune which saw no use fails its commit. */
export async function beginUse(env: Environment, key: string, row: Row): Promise<RuntimeUse> {
  const lease = await take(env, usesPrefix(row) + randomUUID(), env.stopping);
  const { sync } = env.store;
  if (!sync) releaseOnRemoval(env, key, row, lease);
  const current = sync ? () => isCurrent(rowOf(sync.get(key))?.row, row) : () => lease.isHeld();
  return {
    isCurrent: current,
    assertCurrent() {
      if (!current()) throw runtimeRemoved(row.runtimeId);
    },
    isHeld: () => lease.isHeld(),
    [Symbol.asyncDispose]: () => lease.release(),
  };
}

/** Where the row cannot be read in step, the lease stands for it, and removal waits for that. */
function releaseOnRemoval(env: Environment, key: string, row: Row, lease: StoreLease): void {
  const check = async (): Promise<void> => {
    // While the store is down, the lease runs out by itself.
    const found = await readRow(env.store, key).catch(() => ({ row }));
    if (!isCurrent(found?.row, row)) await lease.release();
  };
  const checkLater = (): (() => void) =>
    env.registry.clock.after(LEASE_TTL_MS / 3, () => {
      cancelCheck = checkLater();
      void check();
    });
  let cancelCheck = checkLater();
  const unwatch = env.store.watch(key, () => void check());
  lease.signal.addEventListener("abort", () => {
    unwatch();
    cancelCheck();
  });
}

export async function isInUse(env: Environment, row: Row): Promise<boolean> {
  return (await readAll(env.store, { prefix: usesPrefix(row) })).some(isLiveLease);
}

export async function usesEnded(env: Environment, row: Row): Promise<void> {
  for (;;) {
    env.stopping.throwIfAborted();
    const changed = deferred();
    const unwatch = env.store.watch(usesPrefix(row), () => changed.resolve());
    const cancelTimer = env.registry.clock.after(RECHECK_MS, changed.resolve);
    try {
      if (!(await isInUse(env, row))) return;
      await changed.promise;
    } finally {
      unwatch();
      cancelTimer();
    }
  }
}
