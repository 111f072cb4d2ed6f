import { type Registry, storePort } from "@holdfast/registry-core";
import { keepSweeping } from "@holdfast/registry-core/upkeep";
import type { PreviewsService } from "../types/service.js";
import { LIVE, UNOWNED } from "./keys.js";

/** Sweeps now and periodically, and loads the lifecycle only if there is a fork. */
export function startSweeps(registry: Registry, service: PreviewsService): () => Promise<void> {
  const store = registry.port(storePort);
  return keepSweeping(registry, {
    name: "previews.sweep",
    failure: "Previews were not swept",
    everyMs: () => service.settings().sweepMinutes * 60_000,
    async shared() {
      const pages = [LIVE, UNOWNED].map((prefix) => store.list({ prefix, limit: 1 }));
      const hasForks = (await Promise.all(pages)).some(({ records }) => records.length > 0);
      if (hasForks) await service.sweep();
    },
  });
}
