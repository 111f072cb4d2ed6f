// Which records travel in a backup, and how they change on the way.
import { isAbsolute, join, relative, sep } from "node:path";
import { isPlainObject, type Json, type StoredRecord, valueAt } from "@holdfast/registry-core";
import type { RawRecord } from "@holdfast/store/backup";

/** The last record of an import. Its value is the archive's id. */
export const IMPORTED = "backup/imported";
export const INSTANCES = "instances/records/";
export const SECRETS = "vault/secrets/";
export const KEY_IN_USE = "vault/key";

/** Replicas' presence and mail, and the recurring jobs that each start on PostgreSQL adds. */
const OF_RUNNING_HOSTS = /^(replicas|jobs\/(files|previews|sandbox)\.sweep)\//;
/** Any value may be stored there, also one that looks like a lease. */
const PLUGINS_OWN = "plugin-state/";
/** The records in which the host itself puts absolute paths, or the mark of a disk. */
const WITH_PLACES = [INSTANCES, "sandbox/runtimes/", "previews/live/", "previews/unowned/"];
const IN_A_DISKS_QUEUE = /^(jobs\/files\.[a-z-]+)\.([^/]+)\/(.+)$/s;

export function isLease({ key, value, expiresAt }: Omit<StoredRecord, "version">): boolean {
  if (expiresAt === undefined || key.startsWith(PLUGINS_OWN) || !isPlainObject(value)) return false;
  return typeof value.machine === "string" && typeof value.pid === "number";
}

/** Whether it says something of this store or its processes, and nothing of the deployment. */
export function staysBehind(record: Omit<StoredRecord, "version">): boolean {
  return record.key === IMPORTED || OF_RUNNING_HOSTS.test(record.key) || isLease(record);
}

export async function* travelling(records: AsyncIterable<RawRecord>): AsyncGenerator<RawRecord> {
  for await (const record of records) {
    const { key, json, expiresAt } = record;
    // Only a record that expires can be a lease, so the others need no parsing.
    const parsed =
      expiresAt === undefined
        ? { key, value: null }
        : { key, value: JSON.parse(json) as Json, expiresAt };
    if (!staysBehind(parsed)) yield record;
  }
}

/** A data directory, and the ids by which records say that something is in it. */
export interface Disk {
  dataDir: string;
  diskIds: readonly string[];
}

/** Makes what a record says of the exported data directory true of the one at `to`. */
export function relocated(record: RawRecord, { dataDir, diskIds }: Disk, to: string): RawRecord {
  if (!WITH_PLACES.some((prefix) => record.key.startsWith(prefix))) return record;
  const value: unknown = JSON.parse(record.json);
  const diskId = valueAt(value, "disk.id") ?? valueAt(value, "fork.disk.id");
  const isAnotherReplicas = typeof diskId === "string" && !diskIds.includes(diskId);
  if (isAnotherReplicas) return record;

  const json = JSON.stringify(value, (name, member: unknown) => {
    // Without a mark, it belongs to the replica that finds it on its disk.
    if (name === "disk" && diskId !== undefined) return undefined;
    const inside = typeof member === "string" ? pathInside(dataDir, member) : undefined;
    return inside === undefined ? member : join(to, inside);
  });
  return { ...record, json };
}

/**
 * Moves the jobs that wait for the exported disk to their common queues, since no host has that
 * disk's id any more. A job may be in both, and the common queue's keys come later.
 */
export async function* offTheirDisk(
  records: AsyncIterable<RawRecord>,
  { diskIds }: Disk,
): AsyncGenerator<RawRecord> {
  const moved = new Set<string>();
  for await (const record of records) {
    const [, queue, diskId = "", rest] = IN_A_DISKS_QUEUE.exec(record.key) ?? [];
    if (diskIds.includes(diskId)) {
      const key = `${queue}/${rest}`;
      if (!moved.has(key)) yield { ...record, key };
      moved.add(key);
    } else if (!moved.has(record.key)) {
      yield record;
    }
  }
}

/** The way from `root` to an absolute path below it, with `/` between names. */
export function pathInside(root: string, path: string): string | undefined {
  if (!isAbsolute(path)) return undefined;
  const way = relative(root, path);
  const names = way.split(sep);
  return way === "" || isAbsolute(way) || names[0] === ".." ? undefined : names.join("/");
}
