import type { StoreCheck, StoreWrite } from "@holdfast/registry-core";
import type { MeterReading } from "../types/wire.js";
import type { Environment } from "./environment.js";
import { keys, LIVE } from "./keys.js";
import { put, unchanged, valueOf } from "./records.js";
import { configuredIds } from "./sources.js";

interface StoredMeter {
  readonly created: number;
}

/** For the commit that creates a Yard, so that each is counted exactly once. */
export async function countCreated(
  { store }: Environment,
  workspace: string,
): Promise<{ check: StoreCheck; write: StoreWrite }> {
  const key = keys.meter(workspace);
  const record = await store.get(key);
  const created = (valueOf<StoredMeter>(record)?.created ?? 0) + 1;
  return { check: unchanged(key, record), write: put(key, { created }) };
}

export async function readMeter(env: Environment, workspace: string): Promise<MeterReading> {
  const forks = await env.store.count({ prefix: `${LIVE}${workspace}/` });
  const created = valueOf<StoredMeter>(await env.store.get(keys.meter(workspace)))?.created ?? 0;
  const current = configuredIds(env, workspace).length + forks;
  return { meter: "yards.instances", workspace, current, created };
}
