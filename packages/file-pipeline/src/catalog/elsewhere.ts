// What a storage keeps in a local directory is on one replica's disk, and missing on the others'.
import {
  HoldfastError,
  isHoldfastError,
  type Job,
  type JobHandler,
  replicasPort,
} from "@holdfast/registry-core";
import type { DiskMark } from "@holdfast/registry-core/upkeep";
import { originOf } from "../definitions/register.js";
import { diskQueue, LOCATE_TOPIC } from "./keys.js";
import type { Parts } from "./parts.js";
import { type StoredObject, whereIs } from "./records.js";

async function isLocalStorage({ disk, instances }: Parts, storage: string): Promise<boolean> {
  if (!disk.hasOthers) return false;
  const type = (await instances.get(storage))?.type;
  return type !== undefined && originOf(type)?.directoryField !== undefined;
}

/** What a record needs, to say that its bytes are here. */
export async function markOf(parts: Parts, storage: string): Promise<{ disk?: DiskMark }> {
  const disk = (await isLocalStorage(parts, storage)) ? await parts.disk.mark() : undefined;
  return disk ? { disk } : {};
}

/** A directory that several replicas mount has the bytes for each of them, whatever their mark. */
export async function isElsewhere(parts: Parts, object: StoredObject): Promise<boolean> {
  if (await parts.disk.made(object.disk)) return false;
  // A storage that has since moved to a bucket still has its marked files on their disks.
  if (!object.disk && !(await isLocalStorage(parts, object.storage))) return false;
  try {
    const found = await parts.engine.read(whereIs(object), "stream", { requestId: "locate" });
    if (found.type === "stream") await found.stream.cancel();
    return false;
  } catch (error) {
    if (isHoldfastError(error, "PLUGIN_NOT_FOUND")) return true;
    throw error;
  }
}

export function fileElsewhere({ disk }: StoredObject): HoldfastError {
  const where = disk ? ` (${disk.dir} on ${disk.host})` : "";
  const problem = `The file is not on this replica's disk: another replica${where} stored it.`;
  return new HoldfastError("FILE_ON_OTHER_REPLICA", problem, {
    remedy: "Set storage.s3, or give the storage a directory that every replica mounts.",
    retryable: true,
  });
}

/** Answers another replica that looks for a disk with these bytes. */
export async function diskIfHere(parts: Parts, object: StoredObject): Promise<string | null> {
  return (await isElsewhere(parts, object)) ? null : ((await parts.disk.mark())?.id ?? null);
}

/** Moves a job whose bytes are elsewhere to the queue of their disk, where it waits for a host. */
export function onItsDisk(
  parts: Parts,
  queue: string,
  objectOf: (job: Job) => Promise<StoredObject | undefined>,
  handler: JobHandler,
): JobHandler {
  if (!parts.disk.hasOthers) return handler;
  return async (job) => {
    const object = await objectOf(job);
    const diskId = object && (await isElsewhere(parts, object)) && (await findDisk(parts, object));
    if (!diskId) return handler(job);
    const moved = { id: job.id, payload: job.payload };
    await parts.store.commit([], parts.jobs.writesFor(diskQueue(queue, diskId), moved));
    return undefined;
  };
}

/** It asks first, since a restored backup has its files on another disk than their marks say. */
async function findDisk(parts: Parts, object: StoredObject): Promise<string | undefined> {
  const { storage, storageKey, locator, disk } = object;
  const question = { storage, storageKey, locator, ...(disk && { disk }) };
  const replies = await parts.registry.findPort(replicasPort)?.ask(LOCATE_TOPIC, question);
  for (const reply of replies ?? []) if (reply.ok && reply.value) return reply.value as string;
  if (disk || replies?.every(({ ok }) => ok)) return disk?.id;
  throw fileElsewhere(object);
}
