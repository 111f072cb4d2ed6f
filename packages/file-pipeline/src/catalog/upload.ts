import { HoldfastError, isHoldfastError, messageOf } from "@holdfast/registry-core";
import { acquireLease, type StoreLease } from "@holdfast/registry-core/store-lease";
import { idsOf, organizationOf } from "../organization/for-plugins.js";
import { checkLists, liveLists } from "../organization/lists.js";
import { cancelled } from "../steps/errors.js";
import type { HeldFile, Request } from "../steps/types.js";
import type { FileContext } from "../types/plugins.js";
import type { UploadRequest } from "../types/service.js";
import type { FileView } from "../types/wire.js";
import { saveFile } from "./changes.js";
import { markOf } from "./elsewhere.js";
import { invalidInput } from "./errors.js";
import { newIdentity, newRun, viewOf, viewWith } from "./files.js";
import { abandon, type Leftover, storeIntent, taken, waitForRemoval } from "./intents.js";
import { keys } from "./keys.js";
import type { Parts } from "./parts.js";
import { erase, type FileRecord, unchanged, type UploadIntent, whereIs } from "./records.js";

const LEASE_MS = 60_000;
const LONGEST_NAME = 1024;
/** The storage refused the key, or was never called. */
const WROTE_NOTHING = new Set(["PLUGIN_CONFLICT", "INSTANCE_NOT_FOUND", "INSTANCE_UNAVAILABLE"]);

export async function upload(parts: Parts, given: UploadRequest): Promise<FileView> {
  const { store, engine, pipelines } = parts;
  const { ownerId, userId = ownerId, originalName, tagIds, collectionIds } = given;
  checkUploader(parts, given);
  const { pipeline } = await pipelines.current();
  const steps = await pipelines.plan(pipeline.upload, given.params);
  const lists = await checkLists(store, ownerId, { tagIds, collectionIds });

  const { order, ...identity } = newIdentity(parts.registry.clock.now());
  const request: Request = { requestId: identity.id, signal: given.signal };
  await using file = await engine.receive(given.content, request);

  const owned = { ...identity, origin: { kind: "upload", userId }, ownerId } as const;
  const { named } = await liveLists(store, ownerId, lists);
  const first: FileContext = { ...owned, organization: named };
  const run = { file, record: first, steps, organization: organizationOf(store, ownerId) };
  const organization = await engine.runUpload(run, request);

  const metadata = { ...file.metadata };
  const name = originalName === undefined ? {} : { originalName };
  const naming = { record: { ...owned, organization }, metadata, ...name };
  const { logicalKey, storageKey } = await engine.generate(pipeline.path, naming, request);

  const record: FileRecord = {
    ...owned,
    order,
    originalName: originalName ?? null,
    logicalKey,
    storage: pipeline.storage,
    storageKey,
    locator: null,
    ...(await markOf(parts, pipeline.storage)),
    metadata,
    tagIds: [],
    collectionIds: [],
    ...idsOf(organization),
    blocked: false,
    ...newRun(pipeline),
  };
  return await save(parts, record, file, request);
}

function checkUploader(parts: Parts, { ownerId, originalName = "" }: UploadRequest): void {
  if (ownerId === null && !parts.settings().guestUploads) {
    throw new HoldfastError("FORBIDDEN", "Guests may not upload files.", {
      remedy: "Send a token, or set files.guestUploads.",
    });
  }
  if (originalName.length > LONGEST_NAME) {
    throw invalidInput("originalName", `A file's name may have ${LONGEST_NAME} characters.`);
  }
}

/** Intent, bytes, record. The lease tells recovery that the intent's process still lives. */
async function save(
  parts: Parts,
  record: FileRecord,
  file: HeldFile,
  request: Request,
): Promise<FileView> {
  const { store, engine, registry } = parts;
  const { id: fileId, storage, storageKey, logicalKey, disk } = record;
  const intent: UploadIntent = {
    fileId,
    logicalKey,
    storage,
    storageKey,
    locator: null,
    ...(disk && { disk }),
    occupied: await isOccupied(parts, record, request),
  };
  const key = keys.uploadLease(fileId);
  await using lease = await acquireLease({ store, clock: registry.clock, key, ttlMs: LEASE_MS });
  await storeIntent(parts, intent);

  let left: Leftover = "unknown";
  try {
    const input = { operationId: `${fileId}.write`, fileId, storageKey, file };
    intent.locator = await engine.write(storage, input, request);
    left = "written";
    // Nobody would learn the URL.
    if (request.signal?.aborted) throw cancelled(request.signal.reason);
    return await commitFile(parts, lease, { ...record, locator: intent.locator });
  } catch (error) {
    if (isHoldfastError(error) && WROTE_NOTHING.has(error.code)) left = "nothing";
    const saved = await abandon(parts, intent, left).catch((failure: unknown) =>
      registry.logger.warn(`Upload ${fileId} is left to recovery: ${messageOf(failure)}`),
    );
    if (saved) return await viewOf(parts, saved);
    if (isHoldfastError(error, "PLUGIN_CONFLICT")) throw taken(`The storage key "${storageKey}"`);
    throw error;
  }
}

/** After a crash nothing else could tell our bytes from those that were there before. */
async function isOccupied(parts: Parts, record: FileRecord, request: Request): Promise<boolean> {
  if (record.storageKey.includes(record.id)) return false;
  await waitForRemoval(parts, keys.object(record.storage, record.storageKey));
  try {
    const found = await parts.engine.read(whereIs(record), "stream", request);
    if (found.type !== "stream") return true;
    const reader = found.stream.getReader();
    // Some storages find that a file is missing only at its first byte.
    await reader.read();
    await reader.cancel();
    return true;
  } catch (error) {
    request.signal?.throwIfAborted();
    // A storage that could not be asked may have something.
    return isHoldfastError(error) && error.retryable;
  }
}

async function commitFile(parts: Parts, lease: StoreLease, record: FileRecord): Promise<FileView> {
  const { store, jobs } = parts;
  for (;;) {
    const intent = await store.get(keys.intent(record.id));
    if (!intent) {
      const problem = "The upload stalled for so long that it was given up.";
      throw new HoldfastError("LEASE_LOST", problem, { retryable: true });
    }
    const { ids, named, checks } = await liveLists(store, record.ownerId, record);
    const file = { ...record, ...ids };
    const ends = [erase(intent.key), erase(keys.uploadLease(file.id))];
    const writes = [...saveFile(jobs, file), ...ends];
    const result = await lease.commit([unchanged(intent), ...checks], writes);
    if (result.ok) return viewWith(parts, file, named);
  }
}
