import {
  jobsPort,
  type JobWorker,
  type Registry,
  replicasPort,
  storePort,
} from "@holdfast/registry-core";
import { keepSweeping, type LocalDisk } from "@holdfast/registry-core/upkeep";
import { clearLeftovers } from "../io/leftovers.js";
import type { Catalog } from "./catalog.js";
import { diskQueue, keys, LOCATE_TOPIC, QUEUES } from "./keys.js";
import type { StoredObject } from "./records.js";

const CONCURRENCY = { postSave: 4, removal: 4, unindex: 1 };
/** Another process may die at any time, and its death changes no record. */
const RECOVERY_EVERY_MS = 60_000;
const CHANGES_GATHERED_MS = 100;

export const FILES_CHANGED = "files.changed";

/** Starts the workers and recovery, which load the catalog only when they have work. */
export function startBackground(
  registry: Registry,
  catalog: () => Promise<Catalog>,
  { tempDir, disk }: { tempDir: string; disk: LocalDisk },
): () => Promise<void> {
  const store = registry.port(storePort);
  const work = (name: keyof typeof QUEUES, queue: string = QUEUES[name]): JobWorker =>
    registry
      .port(jobsPort)
      .work(queue, { concurrency: CONCURRENCY[name] }, async (job) =>
        (await catalog()).handlers[name](job),
      );
  const workers = [work("postSave"), work("removal"), work("unindex")];
  let diskWorkers: JobWorker[] | undefined;
  let isStopped = false;

  /** A disk with no id has had no file, and needs no queues. */
  async function workForDisk(): Promise<void> {
    const id = await disk.id();
    if (id === undefined || isStopped) return;
    const names = ["postSave", "removal"] as const;
    diskWorkers ??= names.map((name) => work(name, diskQueue(QUEUES[name], id)));
  }

  const stopAnswering = registry.findPort(replicasPort)?.answer(LOCATE_TOPIC, async (object) => {
    const id = await (await catalog()).diskIfHere(object as unknown as StoredObject);
    await workForDisk();
    return id;
  });
  const stopRecovery = keepSweeping(registry, {
    name: "files.sweep",
    failure: "Interrupted uploads could not be cleared",
    everyMs: () => RECOVERY_EVERY_MS,
    async shared() {
      const { records } = await store.list({ prefix: keys.intents, limit: 1 });
      if (records.length > 0) await (await catalog()).recover();
    },
    local: () => Promise.all([clearLeftovers(tempDir), workForDisk()]),
  });
  const stopAnnouncing = announceChanges(registry);
  return async () => {
    isStopped = true;
    stopAnnouncing();
    stopAnswering?.();
    const all = [...workers, ...(diskWorkers ?? [])];
    await Promise.all([stopRecovery(), ...all.map((worker) => worker.stop())]);
  };
}

/** Watches the store, so that clients also hear of what other processes change. */
function announceChanges(registry: Registry): () => void {
  const store = registry.port(storePort);
  let cancel: (() => void) | undefined;
  const changed = (): void => {
    cancel ??= registry.clock.after(CHANGES_GATHERED_MS, () => {
      cancel = undefined;
      registry.broadcast({
        event: FILES_CHANGED,
        payload: {},
        scope: "operator.read",
        local: true,
      });
    });
  };
  const watched = [keys.files, keys.owners, keys.pipeline];
  const unwatchers = watched.map((prefix) => store.watch(prefix, changed));
  return () => {
    for (const unwatch of unwatchers) unwatch();
    cancel?.();
  };
}
