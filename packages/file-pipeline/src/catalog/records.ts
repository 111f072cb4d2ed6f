import type { Json, StoreCheck, StoredRecord, StoreWrite } from "@holdfast/registry-core";
import type { DiskMark } from "@holdfast/registry-core/upkeep";
import type { StoredFile } from "../steps/types.js";
import type { Locator } from "../types/plugins.js";
import type { FileMetadata, FileView, Processing } from "../types/wire.js";

export interface StoredObject {
  /** An instance's id. */
  storage: string;
  storageKey: string;
  locator: Locator;
  /** Of a storage with a local directory, on a store that replicas share. */
  disk?: DiskMark;
}

export interface ItemLists {
  tagIds: string[];
  collectionIds: string[];
}

/** Its lists may name items that have since been deleted. */
export interface FileRecord extends StoredObject, ItemLists {
  id: string;
  createdAt: number;
  /** Its place in every index. */
  order: string;
  origin: FileView["origin"];
  ownerId: string | null;
  originalName: string | null;
  logicalKey: string;
  metadata: FileMetadata;
  blocked: boolean;
  processing: Processing;
  /** Names a post-save run and its retries. */
  runId: string | null;
}

/** Says that a storage may have bytes which no file has yet. */
export interface UploadIntent extends StoredObject {
  fileId: string;
  logicalKey: string;
  /** The storage had something at this key before the write, so it is not ours to remove. */
  occupied: boolean;
}

export interface Claim {
  fileId: string;
  /** The file is gone, and the claim ends with its bytes. */
  removing?: true;
}

export interface Removal extends StoredObject {
  fileId: string;
}

export function whereIs({ storage, storageKey, locator }: StoredObject): StoredFile {
  return { instance: storage, storageKey, locator };
}

export function put(key: string, value: object): StoreWrite {
  return { type: "put", key, value: value as Json };
}

export function erase(key: string): StoreWrite {
  return { type: "delete", key };
}

export function unchanged({ key, version }: StoredRecord): StoreCheck {
  return { key, version };
}

export function absent(key: string): StoreCheck {
  return { key, version: null };
}

// oxlint-disable-next-line typescript/no-unnecessary-type-parameters -- the key decides the type
export function valueOf<T>(record: StoredRecord): T {
  return record.value as T;
}
