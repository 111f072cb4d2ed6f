import { tmpdir } from "node:os";
import { replicasPort } from "@holdfast/registry-core";
import { keepSweeping } from "@holdfast/registry-core/upkeep";
import type { Environment } from "./environment.js";
import { LEFT_COPIES, REMOVAL_TOPIC, ROWS } from "./runtimes/keys.js";
import type { Sandboxes } from "./sandboxes.js";
import { clearPrivateDirs } from "./shell/private-dir.js";

export const SWEEP_EVERY_MS: number = 5 * 60_000;

/** A replica's share of the pruning. It loads the sandboxes only when there are any. */
export function startBackground(
  { registry, store, options }: Environment,
  sandboxes: () => Promise<Sandboxes>,
): () => Promise<void> {
  const hasAny = async (prefix: string): Promise<boolean> =>
    (await store.list({ prefix, limit: 1 })).records.length > 0;

  const stopAnswering = registry.findPort(replicasPort)?.answer(REMOVAL_TOPIC, async (question) => {
    const { key, reservation } = question as { key: string; reservation: string };
    return (await sandboxes()).removeIfHere(key, reservation);
  });
  const stopSweeping = keepSweeping(registry, {
    name: "sandbox.sweep",
    failure: "Sandboxes could not be pruned",
    everyMs: () => SWEEP_EVERY_MS,
    async shared() {
      if (await hasAny(ROWS)) await (await sandboxes()).sweep("shared");
    },
    async local() {
      const parents = new Set([tmpdir(), options.env?.["TMPDIR"] ?? "/tmp", "/tmp"]);
      for (const parent of parents) await clearPrivateDirs(parent);
      const hasWork = (await hasAny(ROWS)) || (await hasAny(LEFT_COPIES));
      if (hasWork) await (await sandboxes()).sweep("local");
    },
  });
  return () => {
    stopAnswering?.();
    return stopSweeping();
  };
}
