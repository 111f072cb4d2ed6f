import { HoldfastError, messageOf, problemOf } from "@holdfast/registry-core";
import { isStoreOutage } from "@holdfast/registry-core/store-retry";

export function instanceNotFound(id: string): HoldfastError {
  return new HoldfastError("INSTANCE_NOT_FOUND", `There is no instance "${id}".`, {
    remedy: "`holdfast call instances.list` shows those that exist.",
  });
}

export function typeNotFound(typeId: string, pluginId?: string): HoldfastError {
  const plugin = pluginId === undefined ? "its plugin" : `the plugin "${pluginId}"`;
  return new HoldfastError("INSTANCE_TYPE_NOT_FOUND", `No plugin has the type "${typeId}".`, {
    field: "type",
    remedy: `Load or enable ${plugin}, and add it to plugins.allow if the config has that list. \`holdfast call instances.types\` shows the types that exist.`,
  });
}

/** `reason` must be masked already. */
export function unavailable(id: string, reason: unknown, pluginId?: string): HoldfastError {
  const problem = `The instance "${id}" is unavailable: ${messageOf(reason)}`;
  const details = { instanceId: id, reason: problemOf(reason, "PLUGIN_FAILED").code };
  const retryable = isStoreOutage(reason);
  return new HoldfastError("INSTANCE_UNAVAILABLE", problem, { pluginId, details, retryable });
}
