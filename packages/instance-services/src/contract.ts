import {
  type Contract,
  defineContract,
  definePort,
  type HostConfig,
  type Port,
  provide,
  storePort,
  vaultPort,
} from "@holdfast/registry-core";
import { CONFIG_SCHEMA, instanceOperations } from "./admin/operations.js";
import { instanceServices } from "./plugin.js";
import { pluginApi } from "./plugin-api.js";
import { CHANGED_EVENT, createService, type InstancesService } from "./service.js";
import type { InstanceServicesApi } from "./types/api.js";
import type { InstanceDeclaration, Instances } from "./types/port.js";

export const instancesPort: Port<Instances> = definePort("instances");

export interface InstanceServicesOptions {
  /** Instances that the host declares, by id. They start on first use. */
  defaults?: Readonly<Record<string, InstanceDeclaration>> | undefined;
  /** For a host that keeps `instances` from plugins. It is read again after each `updateConfig`. */
  config?: (() => HostConfig) | undefined;
}

export function instanceServicesContract({
  defaults = {},
  config,
}: InstanceServicesOptions = {}): Contract<InstanceServicesApi, InstancesService> {
  return defineContract<InstanceServicesApi, InstancesService>({
    name: instanceServices.name,
    needs: [storePort, vaultPort],
    provides: [instancesPort],
    configSchema: CONFIG_SCHEMA,
    setup(registry) {
      const { env, service } = createService(registry, config);
      for (const [id, declared] of Object.entries(defaults)) service.declareDefault(id, declared);
      return {
        api: (scope) => pluginApi(env, service, scope),
        service,
        operations: instanceOperations(service),
        events: [CHANGED_EVENT],
        ports: [provide(instancesPort, service)],
        stop: () => env.catalog.stop(),
      };
    },
  });
}
