import type { MediaGenerationService } from "@holdfast/media-generation";
import {
  type CleanupOptions,
  type CleanupReport,
  deferred,
  type Registry,
} from "@holdfast/registry-core";
import type { SessionWorkflow } from "@holdfast/session-workflow";
import type { Membership } from "./membership.js";
import type { Readiness } from "./readiness.js";
import type { HostStore } from "./store.js";

const DEFAULT_PATIENCE_MS = 10_000;

export interface RunningHost {
  registry: Registry;
  readiness: Readiness;
  /** Only a replica has one. */
  membership: Membership | undefined;
  working: { sessions: SessionWorkflow; media: MediaGenerationService };
  store: HostStore;
  flushTelemetry: (() => Promise<void>) | undefined;
}

interface Timing {
  cleanup: CleanupOptions | undefined;
  /** How long a load balancer needs to see that `/readyz` fails. Requests are still served. */
  delayMs: number | undefined;
  graceMs: number | undefined;
}

export async function shutDown(
  host: RunningHost,
  { cleanup, delayMs, graceMs }: Timing,
): Promise<CleanupReport> {
  const { registry, membership } = host;
  host.readiness.startDraining();
  const woundDown = membership && windDown(host, graceMs);
  if (delayMs) await new Promise<void>((over) => void registry.clock.after(delayMs, over));
  if (woundDown) await woundDown;
  try {
    return await registry.close(cleanup);
  } finally {
    await membership?.replicas.close();
    // The store goes last, since disposers write to it.
    await host.store.close();
    await host.flushTelemetry?.();
  }
}

/**
 * Gives a replica's runs and media tasks time to end, and leaves queued runs to the others.
 * It comes before the registry closes, since a closing one refuses a run its next tool call.
 */
async function windDown(
  { registry, working: { sessions, media } }: RunningHost,
  patienceMs: number = DEFAULT_PATIENCE_MS,
): Promise<void> {
  const timeUp = deferred();
  const cancel = registry.clock.after(patienceMs, timeUp.resolve);
  // In this order, since a run may start a task.
  await Promise.race([sessions.windDown().then(() => media.tasksEnded()), timeUp.promise]);
  cancel();
}
