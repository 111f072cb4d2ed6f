import { randomUUID } from "node:crypto";
import { HoldfastError, isHoldfastError } from "@holdfast/registry-core";
import { keyProblem } from "../io/keys.js";
import type { Request } from "../steps/types.js";
import type { FileService } from "../types/service.js";
import type { FileView, ImportPage } from "../types/wire.js";
import { claim, claimedKeys, saveFile } from "./changes.js";
import { markOf } from "./elsewhere.js";
import { pageLimit } from "./errors.js";
import { newIdentity, newRun, viewWith } from "./files.js";
import { taken } from "./intents.js";
import type { Parts } from "./parts.js";
import { absent, type FileRecord, type StoredObject, whereIs } from "./records.js";

type ImportRequest = Parameters<FileService["import"]>[0];

export async function importPage(parts: Parts, given: ImportRequest): Promise<ImportPage> {
  const { storage, scope, cursor, signal } = given;
  const request = { requestId: randomUUID(), signal };
  const input = {
    limit: pageLimit(given.limit),
    ...(scope !== undefined && { scope }),
    ...(cursor !== undefined && { cursor }),
  };
  const { items, nextCursor } = await parts.engine.list(storage, input, request);
  const page: ImportPage = { imported: [], known: 0, skipped: [] };
  for (const { storageKey, locator } of items) {
    try {
      const file = await importOne(parts, { storage, storageKey, locator }, given, request);
      if (file) page.imported.push(file);
      else page.known++;
    } catch (error) {
      if (signal?.aborted || !isHoldfastError(error)) throw error;
      page.skipped.push({ storageKey, code: error.code, message: error.message });
    }
  }
  return nextCursor === null ? page : { ...page, cursor: nextCursor };
}

/** The file keeps its bytes and, as its public path, its key. */
async function importOne(
  parts: Parts,
  object: StoredObject,
  { ownerId, userId }: ImportRequest,
  request: Request,
): Promise<FileView | undefined> {
  const { store, jobs } = parts;
  const logicalKey = object.storageKey;
  const problem = keyProblem(logicalKey);
  if (problem) throw new HoldfastError("INVALID_INPUT", `The key ${problem}.`);
  const [pathKey, objectKey] = claimedKeys({ ...object, logicalKey });
  if (await store.get(objectKey)) return undefined;

  await using content = await parts.engine.fetch(whereIs(object), request);
  const { pipeline } = await parts.pipelines.current();
  const file: FileRecord = {
    ...newIdentity(parts.registry.clock.now()),
    origin: { kind: "import", userId },
    ownerId,
    originalName: logicalKey.slice(logicalKey.lastIndexOf("/") + 1),
    logicalKey,
    ...object,
    ...(await markOf(parts, object.storage)),
    metadata: { ...content.metadata },
    tagIds: [],
    collectionIds: [],
    blocked: false,
    ...newRun(pipeline),
  };
  const writes = [...claim(file.id, file), ...saveFile(jobs, file)];
  const result = await store.commit([absent(objectKey), absent(pathKey)], writes);
  if (result.ok) return viewWith(parts, file, { tags: [], collections: [] });
  if (result.conflict === objectKey) return undefined;
  throw taken(`The path "${logicalKey}"`);
}
