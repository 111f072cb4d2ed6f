import { isDeepStrictEqual } from "node:util";
import { onEveryReplica, type PluginManager } from "@holdfast/loader";
import {
  type Contract,
  defineContract,
  type HostConfig,
  oneAtATime,
  type Registry,
} from "@holdfast/registry-core";
import { configForPlugins } from "./config.js";
import type { CheckedConfig } from "./config-check.js";

const READ_AT_START = ["gateway", "storage", "store", "telemetry"];

export interface ConfigReload {
  changed: boolean;
  /** `gateway`, `storage`, `store` or `telemetry` differs from what the host started with. */
  restartRequired: boolean;
}

interface ConfigSource {
  readonly initial: CheckedConfig;
  /** Throws if the config is not valid. */
  read(): Promise<CheckedConfig>;
  plugins(registry: Registry): PluginManager;
  /** Applies what plugins do not see, and tells whether that changed. */
  applyHidden?(config: HostConfig): boolean;
}

/** Reads the config again on request. A config that is not valid changes nothing. */
export function configReloadContract(
  source: ConfigSource,
): Contract<object, () => Promise<ConfigReload>> {
  return defineContract({
    name: "config-reload",
    setup(registry) {
      let told = source.initial.warnings;

      async function apply(): Promise<ConfigReload> {
        const checked = await source.read();
        const { config, warnings } = checked;
        for (const warning of warnings) {
          if (!told.some(({ message }) => message === warning.message)) registry.report(warning);
        }
        told = warnings;

        const outdated = READ_AT_START.filter(
          (key) => !isDeepStrictEqual(config[key], source.initial.config[key]),
        );
        const restartRequired = outdated.length > 0;
        const visible = configForPlugins(checked);
        const hiddenChanged = source.applyHidden?.(config) ?? false;
        const changed = hiddenChanged || !isDeepStrictEqual(visible, registry.config);
        if (changed) await source.plugins(registry).applyConfig(visible);
        for (const key of outdated) registry.logger.warn(`The new ${key} settings need a restart.`);
        return { changed, restartRequired };
      }

      // In turn, so that an older reading is never applied after a newer one.
      const inTurn = oneAtATime();
      const reload = (): Promise<ConfigReload> => inTurn(apply);

      return {
        service: reload,
        operations: [
          {
            name: "config.reload",
            description: "Reads the config file again and reloads the plugins whose entry changed.",
            scope: "operator.admin",
            params: { type: "object", additionalProperties: false },
            handler: onEveryReplica(registry, {
              topic: "config.reload",
              here: reload,
              summary: (result) => ({ ...result }),
            }),
          },
        ],
      };
    },
  });
}
