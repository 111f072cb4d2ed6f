import { randomBytes } from "node:crypto";
import { HoldfastError, messageOf, type StoreWrite } from "@holdfast/registry-core";
import type { StoreLease } from "@holdfast/registry-core/store-lease";
import { isStoreOutage } from "@holdfast/registry-core/store-retry";
import type { Environment } from "../environment.js";
import { isRetirementOf, runtimeRemoved } from "../errors.js";
import type { Backend } from "../registrations/built-ins.js";
import type { Session } from "../sessions.js";
import type { CreateSandboxBackendParams, SandboxBackendHandle } from "../types/backend.js";
import type { SandboxFsBridge } from "../types/bridge.js";
import type { SandboxConfig } from "../types/config.js";
import { isCopyElsewhere, isElsewhere, runtimeElsewhere } from "./elsewhere.js";
import { bridgeOf } from "./files.js";
import { beginUse, lockRuntime, type RuntimeUse } from "./leases.js";
import { copyDirFor, ensureCopy } from "./private-copy.js";
import { dropRow } from "./removal.js";
import {
  entryOf,
  isCurrent,
  isRemoving,
  putRow,
  readRow,
  type Row,
  rowKey,
  supersededKey,
  updateRow,
} from "./rows.js";

/** What a request asks for. */
export interface Target extends Session {
  readonly backend: Backend;
  readonly cfg: SandboxConfig;
  readonly scopeKey: string;
  readonly agentWorkspaceDir: string;
}

export interface Provisioned {
  readonly key: string;
  readonly row: Row;
  readonly handle: SandboxBackendHandle;
  readonly bridge: SandboxFsBridge;
  readonly params: CreateSandboxBackendParams;
  readonly use: RuntimeUse;
}

export async function provision(env: Environment, target: Target): Promise<Provisioned> {
  const key = rowKey(target.cfg.backend, target.scopeKey);
  for (let mayRetry = true; ; mayRetry = false) {
    const reserved = await reserve(env, key, target);
    try {
      return await provisionReserved(env, key, target, reserved);
    } catch (error) {
      // Also when another request found it retired while this one waited for the lock.
      const isGone = error instanceof Vanished || isRetirementOf(error, reserved.runtimeId);
      if (!isGone) throw error;
      if (!mayRetry) throw error instanceof Vanished ? runtimeRemoved(reserved.runtimeId) : error;
    }
  }
}

class Vanished extends Error {}

async function reserve(env: Environment, key: string, target: Target): Promise<Row> {
  const unplaced = env.disk.hasOthers || undefined;
  const change = (found: Row | undefined): Row | undefined =>
    found ? undefined : { ...propose(target, env.registry.clock.now()), unplaced };
  const row = (await updateRow(env, { key, change })) as Row;
  if (isRemoving(row)) throw runtimeRemoved(row.runtimeId);
  return row;
}

function propose(target: Target, now: number): Row {
  const { backend, cfg, scopeKey, agentId } = target;
  const reservation = randomBytes(8).toString("hex");
  const workspace = workspaceOf(target, { reservation });
  const proposal = backend.reserveRuntimeId?.(paramsOf(target, workspace.workspaceDir));
  if (backend.reserveRuntimeId && (typeof proposal !== "string" || proposal.trim() === "")) {
    throw invalidBackend(target, "proposed no runtime id");
  }
  return {
    backendId: cfg.backend,
    runtimeId: proposal ?? `pending-${reservation}`,
    unnamed: proposal === undefined || undefined,
    scopeKey,
    reservation,
    state: "pending",
    agentId,
    ...workspace,
    createdAtMs: now,
    lastUsedAtMs: now,
  };
}

function workspaceOf(
  { cfg, scopeKey, agentWorkspaceDir }: Target,
  row: Pick<Row, "reservation" | "copyDir">,
): Pick<Row, "workspaceDir" | "copyDir"> {
  if (cfg.workspaceAccess !== "none") return { workspaceDir: agentWorkspaceDir };
  const copyDir = row.copyDir ?? copyDirFor(cfg.workspaceRoot, scopeKey, row.reservation);
  return { workspaceDir: copyDir, copyDir };
}

function paramsOf(target: Target, workspaceDir: string): CreateSandboxBackendParams {
  const { sessionKey, scopeKey, agentWorkspaceDir, cfg } = target;
  return { sessionKey, scopeKey, workspaceDir, agentWorkspaceDir, cfg };
}

async function provisionReserved(
  env: Environment,
  key: string,
  target: Target,
  reserved: Row,
): Promise<Provisioned> {
  await using lock = await lockRuntime(env, reserved);
  const hasCopy = await checkPlace(env, key, reserved);
  const use = await beginUse(env, key, reserved);
  let row = reserved;
  try {
    row = await markUsed(env, key, target, reserved, lock);
    if (hasCopy && row.workspaceDir === row.copyDir) {
      await ensureCopy(target.agentWorkspaceDir, row.copyDir, env.stopping);
    }
    const params = paramsOf(target, row.workspaceDir);
    params.registeredRuntimeIds = row.state === "ready" ? [row.runtimeId] : [];
    use.assertCurrent();
    const handle = await create(target, params, row, use);
    row = await publish(env, key, row, handle, lock).catch(async (error: unknown) => {
      if (row.unnamed && isStoreOutage(error)) await removeUnrecorded(env, target, row, handle);
      throw error;
    });
    return { key, row, handle, bridge: bridgeOf(handle, params), params, use };
  } catch (error) {
    await use[Symbol.asyncDispose]();
    // A row without a name reserves nothing, so there is nothing to replay.
    if (isRetirementOf(error, row.runtimeId)) await dropRow(env, key, row, lock);
    else if (row.unnamed) await dropRow(env, key, row, lock, (found) => found.unnamed === true);
    throw error;
  }
}

/** Gives whether this replica can reach the private copy. A ready remote runtime needs none. */
async function checkPlace(env: Environment, key: string, reserved: Row): Promise<boolean> {
  if (!env.disk.hasOthers) return true;
  const row = (await readRow(env.store, key))?.row;
  if (!isCurrent(row, reserved)) return true;
  if (await isElsewhere(env, row)) throw runtimeElsewhere(row);
  if (!(await isCopyElsewhere(env, row))) return true;
  if (row.state === "ready") return false;
  throw runtimeElsewhere(row);
}

/** No row may have its id, and then nothing could remove it later. */
async function removeUnrecorded(
  { registry }: Environment,
  { backend }: Target,
  row: Row,
  { runtimeId }: SandboxBackendHandle,
): Promise<void> {
  const entry = entryOf({ ...row, runtimeId, state: "removing-pending" });
  try {
    await backend.manager?.removeRuntime({ entry, config: registry.config, agentId: row.agentId });
  } catch (error) {
    registry.logger.error(
      `The sandbox "${runtimeId}" must be removed by hand: ${messageOf(error)}`,
    );
  }
}

async function markUsed(
  env: Environment,
  key: string,
  target: Target,
  reserved: Row,
  fence: StoreLease,
): Promise<Row> {
  const disk = await env.disk.mark();
  const change = (found: Row | undefined): Row => {
    if (found?.reservation !== reserved.reservation) throw new Vanished();
    if (isRemoving(found)) throw runtimeRemoved(found.runtimeId);
    const { reservation } = found;
    const workspace = found.unplaced
      ? { copyDir: undefined, ...workspaceOf(target, { reservation }) }
      : replayedWorkspace(target, found);
    const row = { ...found, ...workspace, unplaced: undefined };
    const { onOneMachine } = target.backend;
    // Also when a change of the config gives it its first private copy.
    const isPlacedNow = disk && (!found.disk || row.copyDir !== found.copyDir);
    const place = isPlacedNow ? { disk, onOneMachine } : {};
    return { ...row, ...place, lastUsedAtMs: env.registry.clock.now() };
  };
  return (await updateRow(env, { key, change, fence })) as Row;
}

/** A reserved runtime keeps its first workspace; any other follows the config. */
function replayedWorkspace(target: Target, row: Row): Partial<Row> {
  if (!target.backend.reserveRuntimeId) return workspaceOf(target, row);
  const { workspaceAccess } = target.cfg;
  const hasCopy = row.workspaceDir === row.copyDir;
  if (hasCopy === (workspaceAccess === "none")) return {};
  const made = hasCopy ? "a private copy of the workspace" : "the real workspace";
  throw new HoldfastError(
    "SANDBOX_CONFIG_CHANGED",
    `The runtime "${row.runtimeId}" has ${made}, and workspaceAccess is now "${workspaceAccess}".`,
    { remedy: `Run: holdfast sandbox recreate --session ${target.sessionKey}` },
  );
}

async function create(
  target: Target,
  params: CreateSandboxBackendParams,
  { runtimeId, reservation }: Row,
  use: RuntimeUse,
): Promise<SandboxBackendHandle> {
  const { backend, cfg } = target;
  const handle = backend.reserveRuntimeId
    ? await backend.factory({
        ...params,
        runtimeId,
        reservation,
        assertRuntimeCurrent: use.assertCurrent,
      })
    : await backend.factory(params);

  const missing =
    (["runtimeId", "workdir"] as const).find((name) => typeof handle?.[name] !== "string") ??
    (["buildExecSpec", "runShellCommand"] as const).find((it) => typeof handle[it] !== "function");
  if (missing) throw invalidBackend(target, `gave a handle without ${missing}`);
  if (backend.reserveRuntimeId && (handle.id !== cfg.backend || handle.runtimeId !== runtimeId)) {
    const given = `${handle.id}/${handle.runtimeId}`;
    throw invalidBackend(target, `gave a handle for ${given}, not for ${cfg.backend}/${runtimeId}`);
  }
  return handle;
}

async function publish(
  env: Environment,
  key: string,
  reserved: Row,
  { runtimeId, runtimeLabel, configLabel, configLabelKind }: SandboxBackendHandle,
  fence: StoreLease,
): Promise<Row> {
  const names = { runtimeId, runtimeLabel, configLabel, configLabelKind, unnamed: undefined };
  const row = await updateRow(env, {
    key,
    fence,
    change(found) {
      if (found?.reservation !== reserved.reservation) throw runtimeRemoved(runtimeId);
      // A removal that waits for the lock needs the names too.
      return { ...found, ...names, state: isRemoving(found) ? found.state : "ready" };
    },
    also: () => keepSuperseded(key, reserved, runtimeId),
  });
  if (!isCurrent(row, reserved)) throw runtimeRemoved(runtimeId);
  return row;
}

/** A backend that reserves no ids may move to another, and the old runtime must stay removable. */
function keepSuperseded(key: string, before: Row, runtimeId: string): StoreWrite[] {
  if (before.unnamed || before.runtimeId === runtimeId) return [];
  const superseded = { ...before, superseded: true, copyDir: undefined };
  return [
    putRow(supersededKey(key, before.runtimeId), superseded),
    { type: "delete", key: supersededKey(key, runtimeId) },
  ];
}

function invalidBackend({ cfg }: Target, problem: string): HoldfastError {
  const message = `The sandbox backend "${cfg.backend}" ${problem}.`;
  return new HoldfastError("SANDBOX_BACKEND_INVALID", message);
}
