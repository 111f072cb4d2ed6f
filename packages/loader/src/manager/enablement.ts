import type { HostConfig, PluginManifest } from "@holdfast/registry-core";
import { entryOf, type PluginsConfig, pluginsConfigOf } from "../config/plugins-config.js";
import type { Found } from "./catalog.js";

export interface Enablement {
  /** Absent if the plugin is on. */
  disabledReason?: string;
  explicit?: boolean;
}

/** Why the config keeps a plugin off whatever its entry says. */
export function barredBy({ enabled, deny, allow }: PluginsConfig, id: string): string | undefined {
  if (enabled === false) return "plugins.enabled is false";
  if (deny?.includes(id)) return "plugins.deny lists it";
  if (allow?.length && !allow.includes(id)) return "plugins.allow does not list it";
  return undefined;
}

/** `chosen`, from `setEnabled`, takes the place of the entry's `enabled`. */
export function enablementOf(
  hostConfig: HostConfig,
  { id, origin, dir }: Found,
  chosen: boolean | undefined,
): Enablement {
  const config = pluginsConfigOf(hostConfig);
  const barred = barredBy(config, id);
  const wanted = chosen ?? entryOf(hostConfig, id).enabled;
  if (barred) return { disabledReason: barred };
  if (chosen === false) return { disabledReason: "an operator disabled it" };
  if (wanted === false) return { disabledReason: `plugins.entries.${id}.enabled is false` };
  if (wanted || (origin !== "bundled" && config.allow?.includes(id))) return { explicit: true };

  if (origin === "workspace") return { disabledReason: "a workspace plugin must be enabled first" };
  return origin === "bundled" ? bundledDefault(hostConfig, dir.manifest) : {};
}

function bundledDefault(config: HostConfig, manifest: PluginManifest | undefined): Enablement {
  if (manifest?.enabledByDefault) return {};
  const conditions = Object.entries(manifest?.enabledByConfig ?? {});
  const isMet = conditions.some(([path, wanted]) =>
    valuesAt(config, path.split(".")).some((value) =>
      wanted === true ? Boolean(value) : wanted.includes(value as string),
    ),
  );
  if (isMet) return {};

  const path = conditions[0]?.[0];
  return { disabledReason: path ? `${path} does not turn it on` : "it is not enabled by default" };
}

/** `*` stands for every key or index. */
function valuesAt(node: unknown, [key, ...rest]: string[]): unknown[] {
  if (key === undefined) return [node];
  if (typeof node !== "object" || node === null) return [];
  return Object.entries(node).flatMap(([name, child]) =>
    key === "*" || key === name ? valuesAt(child, rest) : [],
  );
}
