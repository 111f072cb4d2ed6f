import { type Entry, generationsOf, type Registry, type Selection } from "@holdfast/registry-core";
import type { Handler } from "../handler.js";
import { HOOK_SLOTS, type RegisteredHook } from "../hooks/table.js";
import { matches } from "../matcher.js";
import { policySlot, type RegisteredPolicy } from "../policies/registration.js";
import type { StepKind } from "../traces/types.js";
import { middlewareSlot, type RegisteredMiddleware } from "./middleware.js";
import { type SourceEntry, sourcesOf } from "./sources.js";

/** Everything that a call of one tool may run, so that one hold covers it all. */
export interface ToolPlan extends Selection {
  readonly sources: readonly SourceEntry[];
  readonly policies: readonly Entry<RegisteredPolicy>[];
  readonly before: readonly Entry<RegisteredHook>[];
  readonly middleware: readonly Entry<RegisteredMiddleware>[];
  readonly after: readonly Entry<RegisteredHook>[];
  /** What does not apply to this tool. Its plugins are not held. */
  readonly unmatched: readonly { kind: StepKind; pluginId: string; name: string }[];
}

/** Gives each tool's plan by key, built on first use and kept until a plugin changes. */
export function toolPlans(registry: Registry): (key: string) => ToolPlan {
  const cache = registry.derive(() => new Map<string, ToolPlan>());
  return (key) => {
    const plans = cache();
    const cached = plans.get(key);
    if (cached) return cached;
    const plan = buildPlan(registry, key);
    // Callers choose the key, so only names that plugins gave may take up room.
    if (plan.sources[0]?.value.keys) plans.set(key, plan);
    return plan;
  };
}

function buildPlan(registry: Registry, key: string): ToolPlan {
  const sources = sourcesOf(registry, key);
  const unmatched: ToolPlan["unmatched"][number][] = [];

  function matching<T extends Pick<Handler, "name" | "matcher">>(
    kind: StepKind,
    { entries }: { entries: readonly Entry<T>[] },
  ): Entry<T>[] {
    if (sources.length === 0) return [];
    return entries.filter(({ pluginId, value }) => {
      const applies = matches(value.matcher, key);
      if (!applies) unmatched.push({ kind, pluginId, name: value.name });
      return applies;
    });
  }

  const policies = matching("policy", registry.view(policySlot));
  const before = matching("hook", registry.view(HOOK_SLOTS.before_tool_call));
  const middleware = matching("middleware", registry.view(middlewareSlot));
  const after = matching("hook", registry.view(HOOK_SLOTS.after_tool_call));
  const generations = generationsOf([...sources, ...policies, ...before, ...middleware, ...after]);
  // A model may invent a tool's name.
  const publicLabel = sources[0]?.value.keys ? `tool ${key}` : "tool";
  return { generations, publicLabel, sources, policies, before, middleware, after, unmatched };
}
