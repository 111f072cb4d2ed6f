import type { Jobs, StoreWrite } from "@holdfast/registry-core";
import { keys, QUEUES } from "./keys.js";
import { type Claim, erase, type FileRecord, put, type Removal } from "./records.js";

type Place = Pick<FileRecord, "logicalKey" | "storage" | "storageKey">;

function entriesOf(file: FileRecord): string[] {
  const indexes = [undefined, ...file.tagIds, ...file.collectionIds];
  return indexes.map((itemId) => keys.entries(file.ownerId, itemId) + file.order);
}

/** The record, its index entries and, for a new run, its post-save job. */
export function saveFile(jobs: Jobs, file: FileRecord, old?: FileRecord): StoreWrite[] {
  const before = new Set(old && entriesOf(old));
  const after = new Set(entriesOf(file));
  const { id, runId } = file;
  const startsRun = runId !== null && runId !== old?.runId;
  return [
    put(keys.file(id), file),
    ...[...before].filter((key) => !after.has(key)).map(erase),
    ...[...after].filter((key) => !before.has(key)).map((key) => put(key, { fileId: id })),
    ...(startsRun ? jobs.writesFor(QUEUES.postSave, { id, payload: { runId } }) : []),
  ];
}

/** Commit it only if `claimedKeys` are absent. */
export function claim(fileId: string, place: Place): StoreWrite[] {
  const keysToWrite = [...claimedKeys(place), keys.lastClaim(place.storage)];
  return keysToWrite.map((key) => put(key, { fileId } satisfies Claim));
}

export function claimedKeys(place: Place): [path: string, object: string] {
  return [keys.path(place.logicalKey), keys.object(place.storage, place.storageKey)];
}

export function deleteFile(jobs: Jobs, file: FileRecord): StoreWrite[] {
  return [
    erase(keys.file(file.id)),
    erase(keys.path(file.logicalKey)),
    ...entriesOf(file).map(erase),
    ...queueRemoval(jobs, { ...file, fileId: file.id }),
  ];
}

/** The storage key stays claimed, or the removal could take a later file's bytes. */
export function queueRemoval(jobs: Jobs, removal: Removal): StoreWrite[] {
  const { fileId, storage, storageKey, locator, disk } = removal;
  const payload = { fileId, storage, storageKey, locator, ...(disk && { disk }) };
  return [
    put(keys.object(storage, storageKey), { fileId, removing: true } satisfies Claim),
    ...jobs.writesFor(QUEUES.removal, { id: fileId, payload }),
  ];
}
