import { randomUUID } from "node:crypto";
import {
  type Diagnostic,
  HoldfastError,
  isHoldfastError,
  type LoadError,
  messageOf,
  type Registry,
} from "@holdfast/registry-core";
import type { ChangeReceipt } from "./types.js";

export function receiptOf(registry: Registry, ids: readonly string[]): ChangeReceipt {
  const digests = ids.flatMap((id) => {
    const digest = registry.status(id)?.digest;
    return digest ? [[id, digest] as const] : [];
  });
  return {
    operationId: randomUUID(),
    generation: registry.revision,
    pluginIds: [...ids],
    sourceDigests: Object.fromEntries(digests),
  };
}

export function needsRestart(diagnostics: readonly Diagnostic[]): boolean {
  return diagnostics.some(({ code }) => code === "DEPENDENCY_CHANGED");
}

/** One error for the plugins of a request that failed to load. It has the first one's code. */
export function loadsFailed(
  registry: Registry,
  requested: readonly string[],
  failures: ReadonlyMap<string, unknown>,
): HoldfastError {
  const errors = [...failures.values()];
  const first = isHoldfastError(errors[0]) ? errors[0] : undefined;
  const { operationId, generation, pluginIds } = receiptOf(registry, [...failures.keys()]);
  const message = registry.secrets.redact(errors.map(messageOf).join(" "));
  return new HoldfastError(first?.code ?? "LOAD_FAILED", message, {
    pluginId: pluginIds[0],
    field: first?.field,
    retryable: first?.retryable,
    cause: errors[0],
    details: {
      runtime: { operationId, generation, pluginIds, phase: "activate", committed: false },
      diagnostics: errors.flatMap((error) => (error as Partial<LoadError>).diagnostics ?? []),
      reloaded: requested.filter((id) => !failures.has(id)),
    },
  });
}

export function unknownPlugin(id: string): HoldfastError {
  return new HoldfastError("INVALID_REQUEST", `No plugin at any location has the id "${id}".`, {
    field: "pluginId",
    remedy: "Check the id against plugins.list, or add its directory to plugins.load.paths.",
  });
}

export function pluginIsOff(id: string, reason: string, remedy: string): HoldfastError {
  const problem = `Plugin "${id}" is disabled: ${reason}.`;
  return new HoldfastError("INVALID_REQUEST", problem, { pluginId: id, remedy });
}

/** An operator who has enabled a plugin, perhaps a guard, must learn that it does not run. */
export function vetoed(id: string, reason: string): Diagnostic {
  const message = `The plugin "${id}" is enabled but stays off: ${reason}.`;
  return { level: "warn", code: "PLUGIN_VETOED", message };
}
