// The stored format. Released versions must keep opening it: add fields, and change none.
import type { Json, Store, StoreCheck, StoredRecord, StoreWrite } from "@holdfast/registry-core";
import { readAll } from "@holdfast/registry-core/store-scan";
import type { DiskMark } from "@holdfast/registry-core/upkeep";
import type { ReapReason } from "../types/wire.js";
import type { TableReport, YardKind } from "../yards/types.js";
import { keys, type Place } from "./keys.js";

/** All that teardown needs, so that it works when the source has left the config. */
export interface StoredFork extends Place {
  readonly yardId: string;
  readonly sourceYardId: string;
  readonly kind: YardKind;
  /** A database's name, or a path from the forks' directory, which may therefore be moved. */
  readonly name: string;
  /** The vault has its `ForkSecrets`. Without them, its path is its location. */
  readonly sealed: boolean;
  /** Of a file, on a store that replicas share. */
  readonly disk?: DiskMark | undefined;
}

export interface ForkSecrets {
  /** Absent while the source has not let the build in, when nothing has been made. */
  readonly secret?: string | undefined;
  readonly location?: string | undefined;
}

export interface StoredPreview {
  readonly id: string;
  readonly repo: string;
  readonly number: number;
  readonly redacted: readonly string[];
  readonly sampleRate: number;
  readonly createdAt: number;
  readonly expiresAt: number;
  readonly fork: StoredFork;
}

export interface LivePreview extends StoredPreview {
  readonly tables: readonly TableReport[];
  readonly warnings: readonly string[];
}

export interface ReapedPreview extends StoredPreview {
  readonly reapedAt: number;
  readonly reapReason: ReapReason;
}

export interface PullEvent {
  readonly at: number;
  readonly closed: boolean;
}

export interface StoredPull {
  /** The forks under way that may still go live. A close empties it. */
  readonly builds: readonly string[];
  readonly latestEvent?: PullEvent | undefined;
}

/** A pull request's records, and the checks that make a commit fail if either has changed. */
export interface PullState {
  readonly pull: StoredPull;
  readonly live: LivePreview | undefined;
  readonly checks: StoreCheck[];
}

export async function readPull(store: Store, place: Place): Promise<PullState> {
  const [pull, live] = await store.getMany([keys.pull(place), keys.live(place)]);
  return {
    pull: valueOf<StoredPull>(pull) ?? { builds: [] },
    live: valueOf<LivePreview>(live),
    checks: [unchanged(keys.pull(place), pull), unchanged(keys.live(place), live)],
  };
}

export function writePull(place: Place, pull: StoredPull): StoreWrite {
  const key = keys.pull(place);
  return pull.builds.length > 0 || pull.latestEvent ? put(key, pull) : { type: "delete", key };
}

export function withoutBuild(pull: StoredPull, yardId: string): StoredPull {
  return { ...pull, builds: pull.builds.filter((id) => id !== yardId) };
}

export function isStale(event: PullEvent | undefined, { latestEvent }: StoredPull): boolean {
  if (!event || !latestEvent) return false;
  if (event.at !== latestEvent.at) return event.at < latestEvent.at;
  return latestEvent.closed && !event.closed;
}

export function put(key: string, value: object, expiresAt?: number): StoreWrite {
  return { type: "put", key, value: asJson(value), expiresAt };
}

/** Leaves out the members that are `undefined`. */
export function asJson(value: object): Json {
  return JSON.parse(JSON.stringify(value)) as Json;
}

export function unchanged(key: string, record: StoredRecord | undefined): StoreCheck {
  return { key, version: record?.version ?? null };
}

export function valueOf<T>(record: StoredRecord | undefined): T | undefined {
  return record?.value as T | undefined;
}

export async function valuesUnder<T>(store: Store, prefix: string): Promise<T[]> {
  return (await readAll(store, { prefix })).map(({ value }) => value as T);
}
