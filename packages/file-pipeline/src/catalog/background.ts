import { readdir } from "node:fs/promises";
import { jobsPort, messageOf, type Registry, storePort } from "@holdfast/registry-core";
import type { Catalog } from "./catalog.js";
import { keys, QUEUES } from "./keys.js";

const CONCURRENCY = { postSave: 4, removal: 4, unindex: 1 };
/** Another process may die at any time, and its death changes no record. */
const RECOVERY_EVERY_MS = 60_000;
const CHANGES_GATHERED_MS = 100;

export const FILES_CHANGED = "files.changed";

/** Starts the workers and recovery, which load the catalog only when they have work. */
export function startBackground(
  registry: Registry,
  catalog: () => Promise<Catalog>,
  tempDir: string,
): () => Promise<void> {
  const jobs = registry.port(jobsPort);
  const workers = (["postSave", "removal", "unindex"] as const).map((name) =>
    jobs.work(QUEUES[name], { concurrency: CONCURRENCY[name] }, async (job) =>
      (await catalog()).handlers[name](job),
    ),
  );
  const stopRecovery = keepRecovering(registry, catalog, tempDir);
  const stopAnnouncing = announceChanges(registry);
  return async () => {
    stopAnnouncing();
    await Promise.all([stopRecovery(), ...workers.map((worker) => worker.stop())]);
  };
}

function keepRecovering(
  registry: Registry,
  catalog: () => Promise<Catalog>,
  tempDir: string,
): () => Promise<void> {
  const store = registry.port(storePort);
  let running = Promise.resolve();
  let cancel: () => void;

  async function recover(): Promise<void> {
    const { records } = await store.list({ prefix: keys.intents, limit: 1 });
    // Loading also clears the temporary files of dead processes.
    const temporary = await readdir(tempDir).catch(() => []);
    if (records.length + temporary.length > 0) await (await catalog()).recover();
  }

  function tick(): void {
    cancel = registry.clock.after(RECOVERY_EVERY_MS, tick);
    running = running.then(recover).catch((error: unknown) => {
      registry.logger.warn(`Interrupted uploads could not be cleared: ${messageOf(error)}`);
    });
  }

  tick();
  return () => {
    cancel();
    return running;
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
