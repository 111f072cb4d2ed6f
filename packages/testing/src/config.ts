import { HoldfastError, type HostConfig, isPlainObject, valueAt } from "@holdfast/registry-core";
import { SCRIPTED_PROVIDER } from "./model/scripted-model.js";
import { configuredPart } from "./plugins.js";
import type { PluginEntry, TestHostOptions } from "./types.js";

const SCRIPTED: HostConfig = {
  models: { providers: { scripted: SCRIPTED_PROVIDER } },
  agents: { defaults: { model: "scripted/model" } },
};

/** The test's config over the scripted model's, with the entry of each plugin. */
export function hostConfigOf(
  config: HostConfig,
  entries: ReadonlyMap<string, PluginEntry>,
): HostConfig {
  const parts = [...entries].map(([id, entry]) => [id, configuredPart(entry)]);
  return merged(merged(SCRIPTED, config), { plugins: { entries: Object.fromEntries(parts) } });
}

/** An entry over what the config has for that plugin, so that either place works. */
export function withConfigured(config: HostConfig, id: string, entry: PluginEntry): PluginEntry {
  const all = valueAt(config, "plugins.entries") as Record<string, HostConfig>;
  const { enabled: _, ...configured } = all[id] ?? {};
  return { ...entry, ...configured };
}

/** The live config with one plugin's entry replaced. */
export function withEntry(config: HostConfig, id: string, entry: PluginEntry): HostConfig {
  const plugins = config.plugins as { entries: object };
  const entries = { ...plugins.entries, [id]: configuredPart(entry) };
  return { ...config, plugins: { ...plugins, entries } };
}

export function epochOf(now: TestHostOptions["now"]): number | undefined {
  if (now === undefined) return undefined;
  const epoch = new Date(now).getTime();
  if (!Number.isNaN(epoch)) return epoch;
  throw new HoldfastError("INVALID_OPTION", `now is "${String(now)}", which is no time.`, {
    field: "now",
    remedy: 'Give a Date, epoch milliseconds, or text such as "2026-01-01T09:00:00Z".',
  });
}

function merged(base: HostConfig, over: HostConfig): HostConfig {
  const entries = Object.entries(over).map(([key, value]) => {
    const below = base[key];
    return [key, isPlainObject(below) && isPlainObject(value) ? merged(below, value) : value];
  });
  return { ...base, ...Object.fromEntries(entries) };
}
