import {
  type JsonSchema,
  type Operation,
  redactJson,
  type Registry,
} from "@holdfast/registry-core";
import type { PluginSettingsEditor } from "../settings/types.js";
import type { PluginManager } from "./types.js";

const MAX_PER_RELOAD = 64;
const PLUGIN_ID = { type: "string", minLength: 1 };
const VERSION = { type: "string" };

interface Versioned {
  pluginId: string;
  version: string;
}

export function operationsOf(registry: Registry, manager: PluginManager): Operation[] {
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
      handler: ({ plugins }: { plugins: { pluginId: string }[] }) =>
        manager.reload(plugins.map(({ pluginId }) => pluginId)),
    },
    {
      name: "plugins.rescan",
      description: "Loads the plugins that are new or have moved, and unloads those that are gone.",
      scope: "operator.admin",
      params: exactly({}),
      handler: () => manager.loadAll().then(() => manager.list()),
    },
    {
      name: "plugins.setEnabled",
      description: "Enables or disables a plugin, now and after a restart.",
      scope: "operator.admin",
      params: exactly({ pluginId: PLUGIN_ID, enabled: { type: "boolean" } }),
      handler: ({ pluginId, enabled }: { pluginId: string; enabled: boolean }) =>
        manager.setEnabled(pluginId, enabled),
    },
    ...settingsOperations(manager.settings),
  ];
}

function settingsOperations(settings: PluginSettingsEditor): Operation[] {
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
      handler: ({ pluginId, version, value }: Versioned & { value: Record<string, unknown> }) =>
        settings.save(pluginId, version, value),
    },
    {
      name: "plugins.settings.reset",
      description: "Takes a plugin back to the config file's values.",
      scope: "operator.admin",
      params: exactly({ pluginId: PLUGIN_ID, version: VERSION }),
      handler: ({ pluginId, version }: Versioned) => settings.reset(pluginId, version),
    },
  ];
}

function exactly(properties: Record<string, JsonSchema>): JsonSchema {
  const required = Object.keys(properties);
  return { type: "object", properties, required, additionalProperties: false };
}
