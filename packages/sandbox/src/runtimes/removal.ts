import { type Caller, HoldfastError, messageOf, type StoreWrite } from "@holdfast/registry-core";
import type { StoreLease } from "@holdfast/registry-core/store-lease";
import type { Environment } from "../environment.js";
import type { SandboxBackendManager } from "../types/backend.js";
import {
  isCopyElsewhere,
  isElsewhere,
  leaveCopy,
  removeThroughOwner,
  runtimeElsewhere,
} from "./elsewhere.js";
import { isInUse, lockRuntime, usesEnded } from "./leases.js";
import { removeCopy } from "./private-copy.js";
import {
  announce,
  entryOf,
  isRemoving,
  putRow,
  readRow,
  type Row,
  type StoredRow,
  updateRow,
} from "./rows.js";

export interface RemovalOptions {
  /** For a prune: leave the runtime if it is in use, or its row has changed since it was read. */
  onlyIfUnused: boolean;
  caller?: Caller | undefined;
}

/** Gives whether the runtime is gone. After a failure its row stays, for another try. */
export async function removeRuntime(
  env: Environment,
  stored: StoredRow,
  { onlyIfUnused, caller }: RemovalOptions,
): Promise<boolean> {
  if (await isElsewhere(env, stored.row)) {
    if (!onlyIfUnused) await removeThroughOwner(env, stored);
    return !onlyIfUnused;
  }
  const { backendId, runtimeId } = stored.row;
  const call = {
    label: `remove the sandbox ${runtimeId}`,
    publicLabel: "remove a sandbox",
    caller,
  };
  return env.registry.run(
    () => env.backends.select(backendId),
    call,
    async (choice) => {
      // Asked before the row is marked, so that a runtime which cannot be removed stays usable.
      const { manager } = await choice.load();
      if (!manager) throw noManager(backendId);
      if (!onlyIfUnused) await mark(env, stored);
      else if (!(await markIfUnused(env, stored))) return false;
      await finish(env, stored, manager).catch(async (error: unknown) => {
        await recordFailure(env, stored, error);
        throw error;
      });
      return true;
    },
  );
}

function removing(row: Row): Row {
  if (isRemoving(row)) return { ...row, removalError: undefined };
  return { ...row, state: row.state === "ready" ? "removing" : "removing-pending" };
}

async function mark(env: Environment, { key, row }: StoredRow): Promise<void> {
  await updateRow(env, {
    key,
    change: (found) => (found?.reservation === row.reservation ? removing(found) : undefined),
  });
}

async function markIfUnused(env: Environment, { key, version, row }: StoredRow): Promise<boolean> {
  if (await isInUse(env, row)) return false;
  const marked = removing(row);
  const { ok } = await env.store.commit([{ key, version }], [putRow(key, marked)]);
  if (ok) announce(env, key, marked);
  return ok;
}

async function finish(
  env: Environment,
  { key, row: marked }: StoredRow,
  manager: SandboxBackendManager,
): Promise<void> {
  await using lock = await lockRuntime(env, marked);
  const row = (await readRow(env.store, key))?.row;
  if (row?.reservation !== marked.reservation) return;
  // Another replica may have taken it on since it was read.
  if (await isElsewhere(env, row)) throw runtimeElsewhere(row);
  if (!env.store.sync && !row.superseded) await usesEnded(env, row);
  if (!row.unnamed) {
    const { config } = env.registry;
    await manager.removeRuntime({ entry: entryOf(row), config, agentId: row.agentId });
  }
  await dropRow(env, key, row, lock);
}

async function recordFailure(env: Environment, stored: StoredRow, error: unknown): Promise<void> {
  const removalError = env.registry.secrets.redact(messageOf(error));
  const change = (found: Row | undefined): Row | undefined =>
    found?.reservation === stored.row.reservation ? { ...found, removalError } : undefined;
  await updateRow(env, { key: stored.key, change });
}

/** Drops the row without its backend, for a runtime that can never be reached again. */
export async function forgetRuntime(env: Environment, stored: StoredRow): Promise<void> {
  await mark(env, stored);
  await using lock = await lockRuntime(env, stored.row);
  await dropRow(env, stored.key, stored.row, lock);
}

/** Deletes the private copy first, so that no crash leaves one that no row knows of. */
export async function dropRow(
  env: Environment,
  key: string,
  { reservation }: Row,
  lock: StoreLease,
  mayDrop: (row: Row) => boolean = () => true,
): Promise<void> {
  for (;;) {
    const found = await readRow(env.store, key);
    if (found?.row.reservation !== reservation || !mayDrop(found.row)) return;
    const writes: StoreWrite[] = [{ type: "delete", key }];
    if (await isCopyElsewhere(env, found.row)) writes.push(leaveCopy(found.row));
    else await removeCopy(found.row);
    env.announced.set(key, found.row);
    const { ok } = await lock.commit([{ key, version: found.version }], writes);
    if (ok) return announce(env, key, undefined);
  }
}

function noManager(backendId: string): HoldfastError {
  const problem = `The sandbox backend "${backendId}" has no manager, so it cannot remove a runtime.`;
  return new HoldfastError("SANDBOX_NO_MANAGER", problem);
}
