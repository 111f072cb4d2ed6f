import { randomUUID } from "node:crypto";
import type { Store } from "@holdfast/registry-core";
import { LIMITS } from "../limits.js";
import type { Draft } from "./draft.js";
import { KEYS } from "./records.js";

/** Written in a commit, to tell afterwards whether a commit that rejected was applied. */
export interface Receipt {
  key: string;
  expiresAt: number;
}

export async function addReceipt(store: Store, draft: Draft): Promise<Receipt> {
  const key = KEYS.receipt(randomUUID());
  // Longer than anyone waits to ask for it.
  const expiresAt = (await store.now()) + 2 * LIMITS.outageMs;
  draft.checks.push({ key, version: null });
  draft.put(key, true, expiresAt);
  return { key, expiresAt };
}

/** Takes the receipt's key if it is free, so that a commit still on its way can no longer land. */
export async function wasApplied(store: Store, { key, expiresAt }: Receipt): Promise<boolean> {
  await store.commit([{ key, version: null }], [{ type: "put", key, value: false, expiresAt }]);
  return (await store.get(key))?.value === true;
}
