import { HoldfastError, type PluginScope } from "@holdfast/registry-core";
import type { Environment } from "./environment.js";
import { instanceNotFound } from "./errors.js";
import { pluginOwner } from "./records/format.js";
import { storedServices } from "./records/stored-services.js";
import { typeSlot } from "./type-registration.js";
import type { InstanceCallOptions, InstanceServicesApi, InstanceType } from "./types/api.js";
import type { InstanceInfo, Instances } from "./types/port.js";
import type { StoredServices } from "./types/services.js";

/** Of the types that a plugin registers for its own use. */
const ROLE = "plugin";

export function pluginApi(
  env: Environment,
  instances: Instances,
  scope: PluginScope,
): InstanceServicesApi {
  const pluginId = scope.plugin.id;
  const isOwn = (instance: InstanceInfo): boolean => instance.type?.pluginId === pluginId;

  function register(type: InstanceType): void {
    const { id, methods } = type ?? {};
    instances.defineType(scope, { id, methods, role: ROLE, descriptor: type, display: type });
  }

  async function list(): Promise<{ id: string; name: string; type: string }[]> {
    const all = await instances.list({ role: ROLE });
    return all.filter(isOwn).map(({ id, name, typeId }) => ({ id, name, type: typeId }));
  }

  async function call<Result>(
    id: string,
    method: string,
    input?: unknown,
    { signal, timeoutMs, requestId }: InstanceCallOptions = {},
  ): Promise<Result> {
    const instance = await instances.get(id);
    if (!instance || (instance.type && !isOwn(instance))) throw instanceNotFound(id);
    const methods = env.registry.lookup(typeSlot, instance.typeId)?.value.methods;
    if (methods && !methods.includes(method)) {
      const problem = `"${method}" is not among the methods of the type "${instance.typeId}".`;
      throw new HoldfastError("INVALID_INPUT", problem, { pluginId, field: "method" });
    }
    const label = `${method} of instance ${id}`;
    const options = { label, signal, timeoutMs, requestId, role: ROLE, caller: scope.generation };
    return instances.run(id, options, (running) => {
      if (!isOwn(running.instance)) throw instanceNotFound(id);
      return running.invoke(method, input) as Promise<Result>;
    });
  }

  return {
    registerInstanceType: scope.registrar("registerInstanceType", register),
    instances: {
      own: ownServices(env, scope),
      list: scope.method(list),
      call: scope.method(call) as typeof call,
    },
  };
}

/** Made on first use: most plugins never ask. */
function ownServices(env: Environment, scope: PluginScope): StoredServices {
  const pluginId = scope.plugin.id;
  let made: StoredServices | undefined;
  const services = (): StoredServices => {
    if (made) return made;
    const speaker = { instanceId: pluginId, pluginId, masker: env.newMasker() };
    return (made = storedServices(env, pluginOwner(pluginId), speaker, scope.logger));
  };
  return {
    log: (event) => services().log(event),
    readState: scope.method(() => services().readState()),
    updateState: scope.method((value, version) => services().updateState(value, version)),
    readSecrets: scope.method(() => services().readSecrets()),
    updateSecrets: scope.method((value, version) => services().updateSecrets(value, version)),
  };
}
