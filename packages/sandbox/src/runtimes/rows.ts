import { createHash } from "node:crypto";
import type { Json, Store, StoredRecord, StoreWrite } from "@holdfast/registry-core";
import type { StoreLease } from "@holdfast/registry-core/store-lease";
import { readAll } from "@holdfast/registry-core/store-scan";
import type { DiskMark } from "@holdfast/registry-core/upkeep";
import type { Environment } from "../environment.js";
import { CHANGED_EVENT } from "../operations.js";
import type { SandboxRegistryEntry, SandboxRuntimeState } from "../types/backend.js";
import type { SandboxChangedEvent, SandboxRuntimeRef } from "../types/wire.js";
import { ROWS } from "./keys.js";

/** What is stored of a runtime. test/core/fixtures has one of each released format. */
export interface Row extends SandboxRuntimeRef {
  /** Tells a runtime from an earlier one of its scope, which may have had the same id. */
  reservation: string;
  /** The backend reserves no ids and its factory has not given one, so `runtimeId` is made up. */
  unnamed?: boolean | undefined;
  /** The scope has moved on to a runtime with another id. */
  superseded?: boolean | undefined;
  state: SandboxRuntimeState;
  removalError?: string | undefined;
  agentId: string;
  workspaceDir: string;
  /** The private copy, which is the only directory that a removal deletes. */
  copyDir?: string | undefined;
  /** On a store that replicas share: no replica has begun on it, so any may take it on. */
  unplaced?: boolean | undefined;
  /** Of the replica that took it on. */
  disk?: DiskMark | undefined;
  /** As its backend said. */
  onOneMachine?: boolean | undefined;
  runtimeLabel?: string | undefined;
  configLabel?: string | undefined;
  configLabelKind?: string | undefined;
  createdAtMs: number;
  lastUsedAtMs: number;
}

export interface StoredRow {
  readonly key: string;
  readonly version: number;
  readonly row: Row;
}

export function rowKey(backendId: string, scopeKey: string): string {
  return ROWS + digest(`${backendId}\0${scopeKey}`);
}

export function supersededKey(key: string, runtimeId: string): string {
  return `${key}/${digest(runtimeId)}`;
}

/** The lease that provisioning and removal take turns with. */
export function lockKey({ backendId, scopeKey }: SandboxRuntimeRef): string {
  return `sandbox/locks/${digest(`${backendId}\0${scopeKey}`)}`;
}

/** Under it, each process that uses the runtime has a lease. */
export function usesPrefix({ reservation }: Row): string {
  return `sandbox/uses/${reservation}/`;
}

function digest(text: string): string {
  return createHash("sha256").update(text).digest("hex").slice(0, 32);
}

export function rowOf(record: StoredRecord | undefined): StoredRow | undefined {
  return (
    record && { key: record.key, version: record.version, row: record.value as unknown as Row }
  );
}

export async function readRow(store: Store, key: string): Promise<StoredRow | undefined> {
  return rowOf(await store.get(key));
}

export async function readRows(store: Store): Promise<StoredRow[]> {
  return (await readAll(store, { prefix: ROWS })).flatMap((record) => rowOf(record) ?? []);
}

export function putRow(key: string, row: Row): StoreWrite {
  const fields = Object.entries(row).filter(([, value]) => value !== undefined);
  return { type: "put", key, value: Object.fromEntries(fields) as Json };
}

export interface RowUpdate {
  key: string;
  /** Gives the new row, or `undefined` to write nothing. It runs again after a conflict. */
  change: (row: Row | undefined) => Row | undefined;
  /** Further writes of the same commit. */
  also?: (before: Row | undefined) => StoreWrite[];
  fence?: StoreLease | undefined;
}

/** Gives the row as it then stands. */
export async function updateRow(env: Environment, update: RowUpdate): Promise<Row | undefined> {
  const { key, change, also, fence = env.store } = update;
  for (;;) {
    const { row: before, version = null } = (await readRow(env.store, key)) ?? {};
    const row = change(before);
    if (!row) return before;
    const writes = [putRow(key, row), ...(also?.(before) ?? [])];
    if (!(await fence.commit([{ key, version }], writes)).ok) continue;
    if (looksChanged(before, row)) announce(env, key, row);
    return row;
  }
}

function looksChanged(before: Row | undefined, row: Row | undefined): boolean {
  const fields = ["reservation", "state", "removalError"] as const;
  return fields.some((field) => before?.[field] !== row?.[field]);
}

/** Tells clients of a row's new state, unless they know it. Without `row`, it was removed. */
export function announce(
  env: Environment,
  key: string,
  row: Row | undefined,
  { local = false } = {},
): void {
  const known = env.announced.get(key);
  const subject = row ?? known;
  if (!subject || !looksChanged(known, row)) return;
  if (row) env.announced.set(key, row);
  else env.announced.delete(key);
  const payload: SandboxChangedEvent = { ...refOf(subject), state: row?.state ?? "removed" };
  env.registry.broadcast({
    event: CHANGED_EVENT,
    payload,
    scope: "operator.read",
    ...(local && { local }),
  });
}

export function isRemoving({ state }: Row): boolean {
  return state === "removing" || state === "removing-pending";
}

/** Whether `found` is still the reservation that `row` was, and open for use. */
export function isCurrent(found: Row | undefined, row: Row): found is Row {
  return found?.reservation === row.reservation && !isRemoving(found);
}

export function refOf({ backendId, runtimeId, scopeKey }: Row): SandboxRuntimeRef {
  return { backendId, runtimeId, scopeKey };
}

export function entryOf(row: Row): SandboxRegistryEntry {
  return {
    containerName: row.runtimeId,
    sessionKey: row.scopeKey,
    image: row.configLabel ?? "",
    createdAtMs: row.createdAtMs,
    lastUsedAtMs: row.lastUsedAtMs,
    backendId: row.backendId,
    runtimeLabel: row.runtimeLabel ?? row.runtimeId,
    configLabelKind: row.configLabelKind,
    workspaceDir: row.workspaceDir,
    runtimeState: row.state,
    reservation: row.reservation,
  };
}
