import type { Json } from "../json.js";
import type { Unsubscribe } from "../listeners.js";
import { definePort, type Port } from "./port.js";

export interface StoredRecord {
  readonly key: string;
  readonly value: Json;
  /** Grows with every commit and is never reused, even after a delete. */
  readonly version: number;
  /** By the store's clock. From then on the record counts as absent. */
  readonly expiresAt?: number;
}

/** Keys compare by their UTF-8 bytes. All the bounds that are given apply. */
export interface KeyRange {
  prefix?: string;
  /** Inclusive. */
  start?: string;
  /** Exclusive. */
  end?: string;
}

export interface PageRequest extends KeyRange {
  limit: number;
  reverse?: boolean;
  /** The `cursor` of the page before. */
  cursor?: string | undefined;
}

export interface Page {
  readonly records: StoredRecord[];
  /** Absent on the last page. */
  readonly cursor?: string;
}

/** The record must have this version; `null` means that it must be absent. */
export interface StoreCheck {
  key: string;
  version: number | null;
}

export type StoreWrite =
  | { type: "put"; key: string; value: Json; expiresAt?: number | undefined }
  | { type: "delete"; key: string };

export type CommitResult = { ok: true; version: number } | { ok: false; conflict: string };

/** The store's operations with plain returns. Only an embedded database can offer them. */
export interface SyncStore {
  now(): number;
  get(key: string): StoredRecord | undefined;
  getMany(keys: readonly string[]): (StoredRecord | undefined)[];
  list(request: PageRequest): Page;
  count(range: KeyRange): number;
  commit(checks: readonly StoreCheck[], writes: readonly StoreWrite[]): CommitResult;
}

/** Versioned JSON records. Each user keeps its keys under a prefix of its own. */
export interface Store {
  /** The store's clock, which decides expiry. */
  now(): Promise<number>;
  get(key: string): Promise<StoredRecord | undefined>;
  getMany(keys: readonly string[]): Promise<(StoredRecord | undefined)[]>;
  list(request: PageRequest): Promise<Page>;
  count(range: KeyRange): Promise<number>;
  /** Applies all the writes durably if every check holds, and otherwise none. */
  commit(checks: readonly StoreCheck[], writes: readonly StoreWrite[]): Promise<CommitResult>;
  /** Tells which keys under `prefix` a commit changed, after that commit. */
  watch(prefix: string, listener: (keys: readonly string[]) => void): Unsubscribe;
  /** Erases replaced and deleted values from the database's files. It may rewrite them all. */
  purge?(): Promise<void>;
  readonly sync?: SyncStore;
}

export const storePort: Port<Store> = definePort("store");
