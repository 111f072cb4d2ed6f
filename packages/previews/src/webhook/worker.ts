import { jobsPort, type Registry } from "@holdfast/registry-core";
import type { PreviewsService } from "../types/service.js";

export const EVENT_QUEUE = "previews.github";

/** Works on stored webhook events until the function that it gives is called. */
export function startWebhookWorker(
  registry: Registry,
  service: PreviewsService,
): () => Promise<void> {
  const worker = registry.port(jobsPort).work(EVENT_QUEUE, { concurrency: 2 }, async (job) => {
    const { workOnEvent } = await import("./work.js");
    return workOnEvent(registry, service, job);
  });
  return () => worker.stop();
}
