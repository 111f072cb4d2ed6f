import { messageOf, type Registry, storePort } from "@holdfast/registry-core";
import type { PreviewsService } from "../types/service.js";
import { LIVE, UNOWNED } from "./keys.js";

/** Sweeps now and periodically, and loads the lifecycle only if there is a fork. */
export function keepSweeping(registry: Registry, service: PreviewsService): () => void {
  const store = registry.port(storePort);
  let cancel: () => void;

  async function sweep(): Promise<void> {
    const pages = [LIVE, UNOWNED].map((prefix) => store.list({ prefix, limit: 1 }));
    if ((await Promise.all(pages)).some(({ records }) => records.length > 0)) await service.sweep();
  }

  // Sweeps may overlap, so a teardown that hangs delays no later expiry.
  function tick(): void {
    cancel = registry.clock.after(service.settings().sweepMinutes * 60_000, tick);
    sweep().catch((error: unknown) => {
      if (!registry.closing) registry.logger.warn(`Previews were not swept: ${messageOf(error)}`);
    });
  }

  tick();
  return () => cancel();
}
