import { deferred, HoldfastError, type StoredRecord } from "@holdfast/registry-core";
import { isLiveLease } from "@holdfast/registry-core/store-lease";
import { scan } from "@holdfast/registry-core/store-scan";
import { claim, claimedKeys, queueRemoval } from "./changes.js";
import { keys } from "./keys.js";
import type { Parts } from "./parts.js";
import {
  absent,
  type Claim,
  erase,
  type FileRecord,
  put,
  type UploadIntent,
  valueOf,
} from "./records.js";

/** Lets a client delete a file and upload its successor straight away. */
const REMOVAL_WAIT_MS = 2000;

export function taken(what: string, retryable = false): HoldfastError {
  return new HoldfastError("CONFLICT", `${what} is taken.`, {
    remedy: retryable ? "Its old bytes are being removed: try again." : "Use another name.",
    retryable,
  });
}

/** Claims the public path and the storage key, before any byte is written. */
export async function storeIntent(parts: Parts, intent: UploadIntent): Promise<void> {
  const { fileId, logicalKey, storageKey } = intent;
  const [path, object] = claimedKeys(intent);
  const writes = [put(keys.intent(fileId), intent), ...claim(fileId, intent)];
  const result = await parts.store.commit([absent(path), absent(object)], writes);
  if (result.ok) return;
  if (result.conflict === path) throw taken(`The path "${logicalKey}"`);
  throw taken(`The storage key "${storageKey}"`, isRemoving(await parts.store.get(object)));
}

function isRemoving(record: StoredRecord | undefined): boolean {
  return record !== undefined && valueOf<Claim>(record).removing === true;
}

export async function waitForRemoval({ store, registry }: Parts, object: string): Promise<void> {
  const over = deferred();
  const unwatch = store.watch(object, () => over.resolve());
  const cancel = registry.clock.after(REMOVAL_WAIT_MS, () => over.resolve());
  try {
    if (isRemoving(await store.get(object))) await over.promise;
  } finally {
    unwatch();
    cancel();
  }
}

/** What an upload that made no file left in the storage. */
export type Leftover = "nothing" | "unknown" | "written";

/**
 * Frees the claims of an upload that made no file, and queues the removal of its bytes. If a commit
 * that seemed to fail has made the file after all, it gives that instead.
 */
export async function abandon(
  parts: Parts,
  intent: UploadIntent,
  left: Leftover,
): Promise<FileRecord | undefined> {
  const { store, jobs } = parts;
  const { fileId } = intent;
  const [pathKey, objectKey] = claimedKeys(intent);
  const read = [keys.intent(fileId), keys.file(fileId), pathKey, objectKey];
  const isOurs = (record?: StoredRecord): boolean =>
    record !== undefined && valueOf<Claim>(record).fileId === fileId;
  const removes = left === "written" || (left === "unknown" && !intent.occupied);
  for (;;) {
    const records = await store.getMany(read);
    const [stored, file, path, object] = records;
    if (file) return valueOf<FileRecord>(file);
    // A stalled write may land after another process has recovered its upload.
    if (!stored && left !== "written") return undefined;
    const writes = [erase(keys.intent(fileId))];
    if (isOurs(path)) writes.push(erase(pathKey));
    if (isOurs(object) || !object) {
      writes.push(...(removes ? queueRemoval(jobs, intent) : [erase(objectKey)]));
    }
    const checks = read.map((key, index) => ({ key, version: records[index]?.version ?? null }));
    if ((await store.commit(checks, writes)).ok) return undefined;
  }
}

/** Abandons the uploads whose process has died. */
export async function recoverUploads(parts: Parts): Promise<void> {
  const { store } = parts;
  for await (const record of scan(store, { prefix: keys.intents })) {
    const intent = valueOf<UploadIntent>(record);
    const lease = await store.get(keys.uploadLease(intent.fileId));
    if (!isLiveLease(lease)) await abandon(parts, intent, "unknown");
  }
}
