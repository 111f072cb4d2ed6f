// A private copy, and a runtime of a backend that is `onOneMachine`, are where they were made.
import { existsSync } from "node:fs";
import { HoldfastError, replicasPort, type StoreWrite } from "@holdfast/registry-core";
import { readAll } from "@holdfast/registry-core/store-scan";
import type { Environment } from "../environment.js";
import { LEFT_COPIES, REMOVAL_TOPIC } from "./keys.js";
import { removeCopy } from "./private-copy.js";
import { putRow, type Row, rowOf, type StoredRow } from "./rows.js";

const ANSWER_MS = 120_000;

/** Whether only another replica can use, describe or remove the runtime. */
export async function isElsewhere({ disk }: Environment, row: Row): Promise<boolean> {
  return row.onOneMachine === true && row.disk !== undefined && !(await disk.reaches(row.disk));
}

/** A `workspaceRoot` that several replicas mount has the copy for each of them. */
export async function isCopyElsewhere({ disk }: Environment, row: Row): Promise<boolean> {
  if (!row.copyDir || !row.disk || existsSync(row.copyDir)) return false;
  return !(await disk.reaches(row.disk));
}

export function runtimeElsewhere({ runtimeId, disk }: Row): HoldfastError {
  const where = `another replica (${disk?.dir} on ${disk?.host})`;
  const problem = `The sandbox "${runtimeId}" needs the disk of ${where}.`;
  return new HoldfastError("SANDBOX_ON_OTHER_REPLICA", problem, {
    remedy:
      "Use that replica, or the backend ssh, which all can reach. " +
      'If that disk is gone for good, run "holdfast sandbox recreate" with --force.',
    retryable: true,
  });
}

export async function removeThroughOwner(env: Environment, { key, row }: StoredRow): Promise<void> {
  const question = { key, reservation: row.reservation };
  const replicas = env.registry.findPort(replicasPort);
  const replies = (await replicas?.ask(REMOVAL_TOPIC, question, { timeoutMs: ANSWER_MS })) ?? [];
  if (replies.some((reply) => reply.ok && reply.value === true)) return;
  for (const reply of replies) {
    if (reply.ok || reply.code.startsWith("REPLICA_")) continue;
    throw new HoldfastError(reply.code, reply.message);
  }
  throw runtimeElsewhere(row);
}

/** Keeps on record a copy whose row is going, until a replica that has it sweeps. */
export function leaveCopy(row: Row): StoreWrite {
  return putRow(LEFT_COPIES + row.reservation, row);
}

export async function removeLeftCopies(env: Environment): Promise<void> {
  for (const record of await readAll(env.store, { prefix: LEFT_COPIES })) {
    const { key, row } = rowOf(record) as StoredRow;
    if (await isCopyElsewhere(env, row)) continue;
    await removeCopy(row);
    await env.store.commit([], [{ type: "delete", key }]);
  }
}
