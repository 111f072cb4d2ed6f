import {
  definePlugin,
  type HoldfastError,
  provide,
  type RegistryOptions,
  type Store,
  storePort,
  vaultPort,
} from "@holdfast/registry-core";
import { openSqliteStore } from "@holdfast/store";
import { onTestFinished } from "vitest";
import { testRegistry } from "../../../../test-support/registry.js";
import {
  type Config,
  createVault,
  instanceServices,
  type InstanceServices,
  instanceServicesContract,
  type InstanceType,
} from "../../src/index.js";

export const KEY = "0123456789abcdef".repeat(4);
export const TOKEN = "s3cret token/+&=";

export const SCHEMA = {
  type: "object",
  properties: {
    label: { type: "string", default: "unnamed" },
    count: { type: "integer" },
    bucket: { type: "string", "x-immutable": true },
    token: { type: "string", "x-sensitive": true },
  },
} as const;

export async function newStore(file = ":memory:") {
  const store = await openSqliteStore({ file });
  onTestFinished(() => store.close());
  return store;
}

type HostOptions = Partial<RegistryOptions> & { store?: Store; key?: string };

/** A registry with the contract. Its plugin's instances run whatever function they are called with. */
export async function newHost(type: Partial<InstanceType> = {}, options: HostOptions = {}) {
  const store = options.store ?? (await newStore());
  const contract = instanceServicesContract();
  const logs: string[] = [];
  const events: string[] = [];
  const vault = createVault({ store, key: options.key ?? KEY });
  const registry = testRegistry({
    contracts: [contract],
    ports: [provide(storePort, store), provide(vaultPort, vault)],
    log: (_level, message) => logs.push(message),
    ...options,
  });
  const instances = registry.get(contract);

  function load(overrides: Partial<InstanceType> = {}, version = "1.0.0", digest?: string) {
    const plugin = definePlugin({
      id: "probe",
      version,
      uses: [instanceServices],
      register(api) {
        api.lifecycle.onDispose(() => void events.push(`unload ${version}`));
        api.registerInstanceType({
          id: "probe",
          methods: ["act"],
          configSchemaVersion: 1,
          configSchema: SCHEMA,
          async createInstance({ id, config, services }) {
            const name = `${id}:${(config.label as string) ?? ""}`;
            const self = { id, config, services, version, disposed: false };
            events.push(`create ${name}`);
            return {
              act: (task, context: unknown) => task(self, context),
              async dispose() {
                self.disposed = true;
                events.push(`dispose ${name}`);
              },
            };
          },
          ...overrides,
        });
      },
    });
    return registry.load(plugin, { digest });
  }

  const act = <T>(id: string, task: (self: Self, context) => T, more = {}) =>
    instances.run(id, { label: "act", ...more }, (call) => call.invoke("act", task) as Promise<T>);
  const servicesOf = (id: string): Promise<InstanceServices> => act(id, (self) => self.services);
  const create = (id: string, config = {}, token?: string) =>
    instances.create({
      id,
      type: "probe",
      config,
      secretEdits: token === undefined ? {} : { "/token": { action: "replace", value: token } },
    });

  const status = await load(type);
  return { registry, instances, store, logs, events, status, load, act, servicesOf, create };
}

interface Self {
  id: string;
  config: Config;
  services: InstanceServices;
  version: string;
  disposed: boolean;
}

export function failure(promise: Promise<unknown>): Promise<HoldfastError> {
  return promise.then(
    () => Promise.reject(new Error("It did not fail.")),
    (error) => error,
  );
}
