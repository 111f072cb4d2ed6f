import type { Meter, ObservableResult } from "@opentelemetry/api";
import type { Registry, Unsubscribe } from "@holdfast/registry-core";
import { PLUGIN } from "./attributes.js";

interface Counts {
  call: number;
  background: number;
}

/** Counts when the SDK collects, so that taking a hold costs nothing more. */
export function observeHolds(registry: Registry, meter: Meter): Unsubscribe {
  const open = meter.createObservableUpDownCounter("holdfast.holds.open", {
    description: "The holds that keep a plugin's generations from being disposed.",
    unit: "{hold}",
  });
  // Never forgotten, since an SDK may repeat the last value of a series that is not observed.
  const seen = new Set<string>();

  const collect = (result: ObservableResult): void => {
    const byPlugin = new Map<string, Counts>();
    for (const { pluginId, holds } of registry.generations()) {
      seen.add(pluginId);
      const counts = byPlugin.get(pluginId) ?? { call: 0, background: 0 };
      for (const { background } of holds) counts[background ? "background" : "call"]++;
      byPlugin.set(pluginId, counts);
    }
    for (const pluginId of seen) {
      for (const kind of ["call", "background"] as const) {
        const count = byPlugin.get(pluginId)?.[kind] ?? 0;
        result.observe(count, { [PLUGIN]: pluginId, "holdfast.hold.kind": kind });
      }
    }
  };
  open.addCallback(collect);
  return () => open.removeCallback(collect);
}
