import {
  type JsonSchema,
  type Operation,
  redactJson,
  type Registry,
} from "@holdfast/registry-core";
import type { Manager } from "./manager.js";
import { replicatedChanges, type ReplicatedChanges } from "./replicated-changes.js";

const MAX_PER_RELOAD = 64;
const PLUGIN_ID = { type: "string", minLength: 1 };
const VERSION = { type: "string" };

export function operationsOf(registry: Registry, manager: Manager): Operation[] {
  const changes = replicatedChanges(registry, manager);
  const targets = { type: "array", items: exactly({ pluginId: PLUGIN_ID }) };
  return [
    {
      name: "plugins.list",
      description: "Lists every plugin with its status and diagnostics.",
      scope: "operator.read",
      params: exactly({}),
      handler: () => manager.list(),
    },
    {
      name: "plugins.holds",
      description: "Lists every generation that is not yet disposed, with its open holds.",
      scope: "operator.read",
      params: exactly({}),
      handler: () => ({ generations: registry.generations() }),
    },
    {
      name: "plugins.timeline",
      description: "Lists living and recently disposed generations, with their times and holds.",
      scope: "operator.read",
      params: exactly({}),
      handler: () => manager.timeline(),
    },
    {
      name: "plugins.registrations",
      description: "Lists what a plugin's serving generation has registered.",
      scope: "operator.read",
      params: exactly({ pluginId: PLUGIN_ID }),
      handler: ({ pluginId }: { pluginId: string }) => {
        const registrations = registry.generation(pluginId)?.registrations() ?? [];
        return { registrations: redactJson(registrations, registry.secrets) };
      },
    },
    {
      name: "plugins.reload",
      description: "Loads plugins afresh from their files, without dropping a call.",
      scope: "operator.admin",
      params: exactly({ plugins: { ...targets, minItems: 1, maxItems: MAX_PER_RELOAD } }),
      handler: changes.reload,
    },
    {
      name: "plugins.rescan",
      description: "Loads the plugins that are new or have moved, and unloads those that are gone.",
      scope: "operator.admin",
      params: exactly({}),
      handler: changes.rescan,
    },
    {
      name: "plugins.setEnabled",
      description: "Enables or disables a plugin, now and after a restart.",
      scope: "operator.admin",
      params: exactly({ pluginId: PLUGIN_ID, enabled: { type: "boolean" } }),
      handler: changes.setEnabled,
    },
    ...settingsOperations(manager, changes),
  ];
}

function settingsOperations({ settings }: Manager, changes: ReplicatedChanges): Operation[] {
  return [
    {
      name: "plugins.settings.get",
      description: "Gives a plugin's config schema and its values, without their secrets.",
      scope: "operator.admin",
      params: exactly({ pluginId: PLUGIN_ID }),
      handler: ({ pluginId }: { pluginId: string }) => settings.read(pluginId),
    },
    {
      name: "plugins.settings.save",
      description: "Reloads a plugin with these settings and, if that works, stores them.",
      scope: "operator.admin",
      params: exactly({ pluginId: PLUGIN_ID, version: VERSION, value: { type: "object" } }),
      handler: changes.save,
    },
    {
      name: "plugins.settings.reset",
      description: "Takes a plugin back to the config file's values.",
      scope: "operator.admin",
      params: exactly({ pluginId: PLUGIN_ID, version: VERSION }),
      handler: changes.reset,
    },
  ];
}

function exactly(properties: Record<string, JsonSchema>): JsonSchema {
  const required = Object.keys(properties);
  return { type: "object", properties, required, additionalProperties: false };
}
