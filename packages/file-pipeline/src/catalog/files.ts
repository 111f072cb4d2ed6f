import { randomUUID } from "node:crypto";
import { HoldfastError, type StoredRecord } from "@holdfast/registry-core";
import { checkLists, liveLists, type NamedLists } from "../organization/lists.js";
import type { FilePage, FileQuery, FileView, Organizing, Pipeline } from "../types/wire.js";
import { deleteFile, saveFile } from "./changes.js";
import { invalidInput, notFound, pageLimit } from "./errors.js";
import { isId, keys } from "./keys.js";
import type { Parts } from "./parts.js";
import { publicPathOf } from "./public-paths.js";
import { type Claim, type FileRecord, unchanged, valueOf } from "./records.js";

const CURSOR = /^[\da-f.-]{1,80}$/;

/** Orders the files that one process makes within a millisecond. */
let made = 0;

export function newIdentity(createdAt: number): Pick<FileRecord, "id" | "createdAt" | "order"> {
  const id = randomUUID();
  const pad = (count: number): string => Math.floor(count).toString(16).padStart(12, "0");
  return { id, createdAt, order: `${pad(createdAt)}.${pad(made++)}.${id}` };
}

export function newRun({ postSave }: Pipeline): Pick<FileRecord, "processing" | "runId"> {
  const runs = postSave.length > 0;
  return {
    processing: { status: runs ? "pending" : "none", attempts: 0, results: [] },
    runId: runs ? randomUUID() : null,
  };
}

export function addressOf(parts: Parts, logicalKey: string): { url: string; publicPath: string } {
  const { pathPrefix, publicUrl = "" } = parts.settings();
  const publicPath = publicPathOf(pathPrefix, logicalKey);
  return { url: publicUrl + publicPath, publicPath };
}

export function viewWith(parts: Parts, file: FileRecord, lists: NamedLists): FileView {
  const { id, originalName, createdAt, origin, ownerId, metadata, storage } = file;
  return {
    id,
    ...addressOf(parts, file.logicalKey),
    originalName,
    createdAt,
    origin,
    ownerId,
    metadata,
    storage,
    ...lists,
    blocked: file.blocked,
    processing: file.processing,
  };
}

export async function viewOf(parts: Parts, file: FileRecord): Promise<FileView> {
  return viewWith(parts, file, (await liveLists(parts.store, file.ownerId, file)).named);
}

async function owned({ store }: Parts, ownerId: string | null, id: string): Promise<StoredRecord> {
  const record = isId(id) ? await store.get(keys.file(id)) : undefined;
  if (!record || valueOf<FileRecord>(record).ownerId !== ownerId) throw notFound("file");
  return record;
}

export async function getFile(parts: Parts, ownerId: string | null, id: string): Promise<FileView> {
  return viewOf(parts, valueOf(await owned(parts, ownerId, id)));
}

export async function listFiles(
  parts: Parts,
  ownerId: string | null,
  query: FileQuery = {},
): Promise<FilePage> {
  const { store } = parts;
  const { tagId, collectionId, cursor } = query;
  const limit = pageLimit(query.limit);
  if (tagId !== undefined && collectionId !== undefined) {
    throw invalidInput("collectionId", "Give tagId or collectionId, not both.");
  }
  if (cursor !== undefined && !CURSOR.test(cursor)) {
    throw invalidInput("cursor", "The cursor is not one that a list of files gave.");
  }
  await checkLists(store, ownerId, {
    tagIds: tagId === undefined ? [] : [tagId],
    collectionIds: collectionId === undefined ? [] : [collectionId],
  });

  const prefix = keys.entries(ownerId, tagId ?? collectionId);
  const before = cursor === undefined ? {} : { end: prefix + cursor };
  const page = await store.list({ prefix, ...before, limit, reverse: true });
  const fileKeys = page.records.map((entry) => keys.file(valueOf<Claim>(entry).fileId));
  const records = (await store.getMany(fileKeys)).filter((record) => record !== undefined);
  const files = await Promise.all(records.map((record) => viewOf(parts, valueOf(record))));
  const last = page.cursor === undefined ? undefined : page.records.at(-1);
  return { files, ...(last && { cursor: last.key.slice(prefix.length) }) };
}

/** Applies `edit` to the latest record until that commits. `"delete"` deletes the file. */
export async function editFile(
  parts: Parts,
  ownerId: string | null,
  id: string,
  edit: (file: FileRecord) => FileRecord | "delete",
): Promise<void> {
  const { store, jobs } = parts;
  for (;;) {
    const record = await owned(parts, ownerId, id);
    const old = valueOf<FileRecord>(record);
    const next = edit(old);
    if (next === old) return;
    if (next === "delete") {
      if ((await store.commit([unchanged(record)], deleteFile(jobs, old))).ok) return;
      continue;
    }
    const { ids, checks } = await liveLists(store, ownerId, next);
    const writes = saveFile(jobs, { ...next, ...ids }, old);
    if ((await store.commit([unchanged(record), ...checks], writes)).ok) return;
  }
}

export async function organizeFile(
  parts: Parts,
  ownerId: string | null,
  id: string,
  { tagIds, collectionIds }: Organizing,
): Promise<FileView> {
  const lists = await checkLists(parts.store, ownerId, { tagIds, collectionIds });
  await editFile(parts, ownerId, id, (file) => ({ ...file, ...lists }));
  return getFile(parts, ownerId, id);
}

export async function retryFile(
  parts: Parts,
  ownerId: string | null,
  id: string,
): Promise<FileView> {
  const { pipeline } = await parts.pipelines.current();
  await editFile(parts, ownerId, id, (file) => {
    if (pipeline.postSave.length === 0) {
      throw new HoldfastError("UNSUPPORTED", "The pipeline has no post-save step to run.");
    }
    return file.processing.status === "pending" ? file : { ...file, ...newRun(pipeline) };
  });
  return getFile(parts, ownerId, id);
}
