import { type Contract, defineContract } from "@holdfast/registry-core";
import { PLUGINS_SCHEMA } from "../config/plugins-config.js";
import { SETTINGS_CHANGED } from "../settings/settings.js";
import { Manager } from "./manager.js";
import { operationsOf } from "./operations.js";
import type { PluginManager, PluginManagerOptions } from "./types.js";

/** Finds plugins on disk, and loads, reloads, enables and disables them. */
export function pluginManagerContract(
  options: PluginManagerOptions,
): Contract<object, PluginManager> {
  return defineContract<object, PluginManager>({
    name: "plugin-manager",
    configSchema: { plugins: PLUGINS_SCHEMA },
    setup(registry) {
      const manager = new Manager(registry, options);
      registry.onChange(() => {
        const payload = { generation: registry.revision };
        registry.broadcast({
          event: "plugins.changed",
          payload,
          scope: "operator.read",
          local: true,
        });
      });
      return {
        service: manager,
        operations: operationsOf(registry, manager),
        events: ["plugins.changed", SETTINGS_CHANGED],
        stop: () => manager.stop(),
      };
    },
  });
}
