import { messageOf } from "../errors.js";
import { type Jobs, jobsPort } from "../ports/jobs.js";
import { replicasPort } from "../ports/replicas.js";
import { storePort } from "../ports/store.js";
import type { Registry } from "../registry-types.js";
import { isStoreOutage } from "../store-retry.js";

const QUEUE_AGAIN_MS = 1000;

export interface Sweep {
  /** Of its job queue, and of its topic among the replicas. */
  readonly name: string;
  /** Begins the warning about a sweep that failed. */
  readonly failure: string;
  everyMs(): number;
  /** One host runs it for all. */
  shared(): Promise<unknown>;
  /** Each host runs it, for its own disk. */
  local?(): Promise<unknown>;
}

/**
 * Sweeps now and periodically: as a job where hosts share a store, and by a timer on an embedded
 * one. Sweeps may overlap, so one that hangs delays no other. The function that it gives stops
 * them, and waits for those under way.
 */
export function keepSweeping(registry: Registry, sweep: Sweep): () => Promise<void> {
  const running = new Set<Promise<unknown>>();

  function begin(part: "shared" | "local"): void {
    const work = (async () => sweep[part]?.())()
      .catch((error: unknown) => {
        if (!registry.closing) registry.logger.warn(`${sweep.failure}: ${messageOf(error)}`);
      })
      .finally(() => running.delete(work));
    running.add(work);
  }

  function beginBoth(): void {
    begin("shared");
    begin("local");
  }

  const jobs = registry.port(storePort).sync ? undefined : registry.findPort(jobsPort);
  const replicas = registry.findPort(replicasPort);
  const unsubscribe = replicas?.subscribe(sweep.name, () => begin("local"));
  const stop = jobs
    ? asJob(registry, jobs, sweep, () => {
        if (sweep.local) replicas?.publish(sweep.name, null);
        beginBoth();
      })
    : byTimer(registry, sweep, beginBoth);
  // What this host left when it died must not wait for a job that it may still have claimed.
  beginBoth();

  return async () => {
    unsubscribe?.();
    await stop();
    await Promise.all(running);
  };
}

function byTimer({ clock }: Registry, sweep: Sweep, tick: () => void): () => Promise<void> {
  const later = (): (() => void) =>
    clock.after(sweep.everyMs(), () => {
      cancel = later();
      tick();
    });
  let cancel = later();
  return async () => cancel();
}

/** The job never ends. Each start queues it for now, so restarts can only bring it forward. */
function asJob(
  registry: Registry,
  jobs: Jobs,
  sweep: Sweep,
  tick: () => void,
): () => Promise<void> {
  let cancelRetry: (() => void) | undefined;

  async function queue(): Promise<void> {
    try {
      const writes = jobs.writesFor(sweep.name, { id: "sweep", payload: null });
      await registry.port(storePort).commit([], writes);
    } catch (error) {
      const isOutage = isStoreOutage(error);
      if (!isOutage) registry.logger.warn(`${sweep.failure}: ${messageOf(error)}`);
      const waitMs = isOutage ? QUEUE_AGAIN_MS : sweep.everyMs();
      cancelRetry = registry.clock.after(waitMs, () => void (queueing = queue()));
    }
  }

  let queueing = queue();
  const worker = jobs.work(sweep.name, { concurrency: 1 }, async () => {
    tick();
    return { retryInMs: sweep.everyMs() };
  });
  return async () => {
    cancelRetry?.();
    await Promise.all([queueing, worker.stop()]);
    cancelRetry?.();
  };
}
