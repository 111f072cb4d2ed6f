import type { HostConfig } from "@holdfast/registry-core";
import { asOptionalRecord } from "./string-coerce-runtime.js";

type Fields = Record<string, unknown>;

/** As the config file has it: without the schema's defaults, and without saved settings. */
export function resolvePluginConfigObject(
  config: HostConfig | undefined,
  pluginId: string,
): Fields | undefined {
  const entries = asOptionalRecord(asOptionalRecord(config?.plugins)?.entries);
  return asOptionalRecord(asOptionalRecord(entries?.[pluginId])?.config);
}

/** A change of a plugin's config reloads it, so what it started with is always the live one. */
export function resolveLivePluginConfigObject(
  currentConfig: (() => HostConfig | undefined) | undefined,
  pluginId: string,
  atStart?: Fields,
): Fields | undefined {
  return atStart ?? resolvePluginConfigObject(currentConfig?.(), pluginId);
}
