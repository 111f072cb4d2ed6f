import { filesPort, jobsPort, type JobWorker, type StoreWrite } from "@holdfast/registry-core";
import { scan } from "@holdfast/registry-core/store-scan";
import type { Environment } from "../environment.js";
import { LIMITS } from "../limits.js";
import type { Draft } from "./draft.js";
import { fileKey, KEYS } from "./records.js";

const BATCH = 100;
const QUEUE = "session-trash";

/** Without `fileIds`, all that the revision holds. */
type Trash = { revision: string; fileIds?: string[] };

/** The caller purges the revision at once. The job is for a host that dies or fails before that. */
export function discardRevision({ registry }: Environment, draft: Draft, revision: string): void {
  draft.put(KEYS.trash(revision), true);
  const job = { id: revision, payload: { revision }, runAt: draft.now + LIMITS.trashMs };
  draft.writes.push(...(registry.findPort(jobsPort)?.writesFor(QUEUE, job) ?? []));
}

/** Call it before writing files: those that no message shows by then are removed later. */
export async function discardUnlessShown(
  { registry, store }: Environment,
  revision: string,
  fileIds: string[],
): Promise<void> {
  const jobs = registry.findPort(jobsPort);
  const [id] = fileIds;
  if (!jobs || id === undefined) return;
  const runAt = registry.clock.now() + LIMITS.unshownFilesMs;
  await store.commit([], jobs.writesFor(QUEUE, { id, payload: { revision, fileIds }, runAt }));
}

/** Removes what a reset or delete made unreachable. Its marker goes last, so a crash loses none. */
export async function purge({ registry, store }: Environment, revision: string): Promise<void> {
  const deletes: StoreWrite[] = [];
  for await (const { key } of scan(store, { prefix: KEYS.data(revision), limit: BATCH })) {
    if (deletes.push({ type: "delete", key }) === BATCH) await store.commit([], deletes.splice(0));
  }
  const files = registry.findPort(filesPort);
  if (files) for await (const { key } of files.list(fileKey(revision, ""))) await files.delete(key);
  await store.commit([], [...deletes, { type: "delete", key: KEYS.trash(revision) }]);
}

/** For markers that have no job: those of a registry without the jobs port, and older ones. */
export async function emptyTrash(env: Environment): Promise<void> {
  const prefix = KEYS.trash("");
  for await (const { key } of scan(env.store, { prefix, limit: BATCH })) {
    await purge(env, key.slice(prefix.length));
  }
}

export function workOnTrash(env: Environment): JobWorker | undefined {
  return env.registry.findPort(jobsPort)?.work(QUEUE, { concurrency: 1 }, async ({ payload }) => {
    const { revision, fileIds } = payload as Trash;
    if (fileIds) await removeUnshown(env, revision, fileIds);
    else await purge(env, revision);
    return undefined;
  });
}

async function removeUnshown(env: Environment, revision: string, ids: string[]): Promise<void> {
  for (const id of ids) {
    if (await env.store.get(KEYS.attachment(revision, id))) continue;
    await env.registry.port(filesPort).delete(fileKey(revision, id));
  }
}
