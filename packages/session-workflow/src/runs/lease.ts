import { replicasPort, thisProcess } from "@holdfast/registry-core";
import { isLiveLease } from "@holdfast/registry-core/store-lease";
import type { Environment } from "../environment.js";
import { LIMITS } from "../limits.js";
import type { Draft } from "../storage/draft.js";
import { KEYS, type LeaseRecord } from "../storage/records.js";

// Not a `StoreLease`: this one comes and goes in the commits that start and end a run, and its
// holder may renew it after it has expired, as long as no other host has ended the run.

/** Takes or renews this process's claim on the session. */
export async function writeLease(env: Environment, draft: Draft, runId: string): Promise<void> {
  const replica = env.registry.findPort(replicasPort)?.id;
  const lease: LeaseRecord = { ...thisProcess(), runId, replica };
  draft.put(KEYS.lease(draft.key), lease, (await env.store.now()) + LIMITS.leaseMs);
}

export async function isLeaseHeld({ store }: Environment, sessionKey: string): Promise<boolean> {
  return isLiveLease(await store.get(KEYS.lease(sessionKey)));
}

/** For a run that something else has ended, whose lease may have passed to the next. */
export async function dropLeaseOf(env: Environment, draft: Draft, runId: string): Promise<void> {
  const key = KEYS.lease(draft.key);
  const lease = (await env.store.get(key))?.value as LeaseRecord | undefined;
  if (lease?.runId === runId) draft.delete(key);
}
