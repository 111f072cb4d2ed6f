import {
  type HostConfig,
  messageOf,
  type Registry,
  storePort,
  vaultPort,
} from "@holdfast/registry-core";
import { maskerFactory } from "./calls/masker.js";
import { paramsFor, readQuery } from "./calls/params.js";
import { createData } from "./calls/run-data.js";
import type { Environment } from "./environment.js";
import { instanceNotFound } from "./errors.js";
import { Catalog, type InstanceSpec } from "./records/catalog.js";
import { infoOf } from "./runtimes/info.js";
import { Runtimes } from "./runtimes/runtimes.js";
import { defineType, type RegisteredType, typeSlot } from "./type-registration.js";
import type { InstanceInfo, Instances } from "./types/port.js";
import type {
  CreateInstanceParams,
  DeleteInstanceParams,
  InstancesChanged,
  InstanceTypeView,
  InstanceView,
  UpdateInstanceParams,
} from "./types/wire.js";

export const CHANGED_EVENT = "instances.changed";

export interface InstancesService extends Instances {
  /**
   * Starts every instance but the defaults, now and after each change. Call it once the plugins
   * have loaded; without it they start on first use. It never rejects, and need not be awaited.
   */
  start(): Promise<void>;
  types(locale?: string): Promise<InstanceTypeView[]>;
  views(filter?: { role?: string | undefined }): Promise<InstanceView[]>;
  view(id: string): Promise<InstanceView>;
  /** Resolves once the instance has started or failed to, which the view tells. */
  create(params: CreateInstanceParams): Promise<InstanceView>;
  update(params: UpdateInstanceParams): Promise<InstanceView>;
  delete(params: DeleteInstanceParams): Promise<void>;
}

export function createService(
  registry: Registry,
  config = (): HostConfig => registry.config,
): {
  env: Environment;
  service: InstancesService;
} {
  const store = registry.port(storePort);
  const catalog = new Catalog(
    registry,
    store,
    () => config().instances,
    (id) => void logFailure(onSaved(id)),
  );
  const env: Environment = {
    registry,
    store,
    vault: registry.port(vaultPort),
    catalog,
    hooks: new Set(),
    newMasker: maskerFactory(registry.secrets),
  };
  const runtimes = new Runtimes(env);
  const pluginsWithTypes = new Set<string>();
  let isStarted = false;

  const typeOf = (spec: InstanceSpec): RegisteredType | undefined =>
    registry.lookup(typeSlot, spec.typeId)?.value;
  const describe = (spec: InstanceSpec): InstanceInfo => infoOf(spec, typeOf(spec));
  // Each replica hears of a save from the store, and tells its own clients.
  const announce = (payload: InstancesChanged): void =>
    registry.broadcast({ event: CHANGED_EVENT, payload, scope: "operator.read", local: true });

  async function specsFor(role: string | undefined): Promise<InstanceSpec[]> {
    const specs = await catalog.list();
    return role === undefined ? specs : specs.filter((spec) => typeOf(spec)?.info.role === role);
  }

  /** A start that fails has been logged, and shows in the instance's view. */
  async function warmUp(id: string): Promise<void> {
    const options = { label: `start instance ${id}`, background: true };
    await runtimes.run(id, options, () => undefined).catch(() => undefined);
  }

  async function warmUpAll(pluginId?: string): Promise<void> {
    const isDue = (spec: InstanceSpec): boolean =>
      spec.source !== "default" && (!pluginId || typeOf(spec)?.info.pluginId === pluginId);
    await Promise.all((await catalog.list()).filter(isDue).map(({ id }) => warmUp(id)));
  }

  /** Hears of a save by any process. */
  async function onSaved(id: string): Promise<void> {
    await runtimes.retireStale(id);
    if (isStarted) await warmUp(id);
    announce({ id });
  }

  async function onPluginChanged(pluginId: string): Promise<void> {
    if (isStarted) await warmUpAll(pluginId);
    announce({});
  }

  function logFailure(task: Promise<void>): Promise<void> {
    return task.catch((error: unknown) => {
      if (!registry.closing) registry.logger.error(`Instances were not read: ${messageOf(error)}`);
    });
  }

  async function view(id: string): Promise<InstanceView> {
    const spec = await catalog.findFresh(id);
    if (!spec) throw instanceNotFound(id);
    return (await import("./admin/views.js")).instanceView(env, runtimes, spec);
  }

  registry.onChange((pluginId) => {
    if (pluginsWithTypes.has(pluginId) && !registry.closing) {
      void logFailure(onPluginChanged(pluginId));
    }
  });

  const service: InstancesService = {
    defineType(scope, definition) {
      pluginsWithTypes.add(scope.plugin.id);
      return defineType(scope, definition);
    },
    declareDefault: (id, declaration) => catalog.declareDefault(id, declaration),
    addHooks(hooks) {
      env.hooks.add(hooks);
      return () => void env.hooks.delete(hooks);
    },
    async get(id) {
      const spec = await catalog.find(id);
      return spec && describe(spec);
    },
    list: async (filter) => (await specsFor(filter?.role)).map(describe),
    run: (id, options, work) => runtimes.run(id, options, work),
    createData,
    readQuery,
    params: paramsFor,
    start() {
      isStarted = true;
      return logFailure(warmUpAll());
    },
    async types(locale) {
      const { typeView } = await import("./admin/views.js");
      return registry.view(typeSlot).entries.map(({ value }) => typeView(value, locale));
    },
    async views(filter) {
      const { instanceView } = await import("./admin/views.js");
      const specs = await specsFor(filter?.role);
      return Promise.all(specs.map((spec) => instanceView(env, runtimes, spec)));
    },
    view,
    async create(params) {
      const id = await (await import("./admin/saving.js")).createInstance(env, params);
      await warmUp(id);
      return view(id);
    },
    async update(params) {
      await (await import("./admin/saving.js")).updateInstance(env, params);
      await warmUp(params.id);
      return view(params.id);
    },
    async delete(params) {
      await (await import("./admin/saving.js")).deleteInstance(env, params);
      await runtimes.retireStale(params.id);
    },
  };
  return { env, service };
}
