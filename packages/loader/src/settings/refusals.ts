import { describeProblems, HoldfastError, type SchemaProblem } from "@holdfast/registry-core";

export function invalidSettings(pluginId: string, problems: SchemaProblem[]): HoldfastError {
  const problem = `The settings were not saved: ${describeProblems("value", problems)}.`;
  const details = { code: "INVALID_SETTINGS", problems };
  return new HoldfastError("INVALID_REQUEST", problem, { pluginId, details });
}

export function staleSettings(pluginId: string): HoldfastError {
  const problem = `The settings of "${pluginId}" have changed since they were read.`;
  const remedy = "Read them again, and repeat your edit.";
  const details = { code: "STALE_SETTINGS" };
  return new HoldfastError("INVALID_REQUEST", problem, { pluginId, remedy, details });
}

/** Without its schema, nothing says which of a plugin's values are secret. */
export function noSchema(pluginId: string): HoldfastError {
  const problem = `The manifest of "${pluginId}" gives no configSchema that can be used.`;
  const remedy = "Correct the manifest, and reload the plugin.";
  return new HoldfastError("INVALID_REQUEST", problem, { pluginId, remedy });
}

export function unreadableSecrets(
  pluginId: string,
  fields: readonly string[],
  { code, problem, remedy }: HoldfastError,
): HoldfastError {
  const which = `The saved ${fields.join(", ")} of "${pluginId}" cannot be read.`;
  return new HoldfastError(code, `${which} ${problem}`, { pluginId, field: fields[0], remedy });
}
