import { isDeepStrictEqual } from "node:util";
import {
  isPlainObject,
  type Registry,
  type Store,
  type StoredRecord,
  type Unsubscribe,
} from "@holdfast/registry-core";
import { isStoreOutage } from "@holdfast/registry-core/store-retry";
import { scan } from "@holdfast/registry-core/store-scan";
import { INSTANCE_ID } from "../limits.js";
import type { InstanceDeclaration, InstanceSource } from "../types/port.js";
import type { Config } from "../types/services.js";
import { INSTANCES, type StoredInstance } from "./format.js";

/** An instance as it is configured, wherever that is. */
export interface InstanceSpec {
  readonly id: string;
  readonly name: string;
  readonly typeId: string;
  /** The plugin that a declaration expects the type from. */
  readonly pluginId?: string | undefined;
  readonly source: InstanceSource;
  /** A declared instance's has its secrets in it; a stored one's has not. */
  readonly config: Config;
  /** Differs whenever a new runtime is due. It may hold secrets, so it is only for comparing. */
  readonly stamp: string;
  readonly stored?: StoredInstance;
}

/** A store's watch may miss a change, so nothing is trusted for longer while it answers. */
const CACHE_MS = 5000;

/** Finds instances: in the config, then in the store, then among the host's defaults. */
export class Catalog {
  /** Grows whenever something that `find` gave may have gone stale. */
  epoch = 0;
  readonly #registry: Registry;
  readonly #store: Store;
  readonly #onChange: (id: string) => void;
  readonly #inConfig: () => Map<string, InstanceSpec>;
  readonly #defaults = new Map<string, InstanceSpec>();
  readonly #cache = new Map<string, { spec: InstanceSpec; until: number }>();
  #lastInConfig: Map<string, InstanceSpec> | undefined;
  #unwatch: Unsubscribe | undefined;

  constructor(
    registry: Registry,
    store: Store,
    declared: () => unknown,
    onChange: (id: string) => void,
  ) {
    this.#registry = registry;
    this.#store = store;
    this.#onChange = onChange;
    this.#inConfig = registry.derive(() => this.#readConfig(declared()));
  }

  declareDefault(id: string, declaration: InstanceDeclaration): void {
    this.#defaults.set(id, declaredSpec(id, declaration, "default"));
    this.forget(id);
  }

  async find(id: string): Promise<InstanceSpec | undefined> {
    const declared = this.#inConfig().get(id);
    if (declared) return declared;
    const now = this.#registry.clock.elapsed();
    const cached = this.#cache.get(id);
    if (cached && now < cached.until) return cached.spec;

    const { epoch } = this;
    const spec = await this.findFresh(id).catch((error: unknown) => {
      // An instance that is running needs no store to go on.
      if (cached && isStoreOutage(error)) return cached.spec;
      throw error;
    });
    if (spec && epoch === this.epoch) this.#cache.set(id, { spec, until: now + CACHE_MS });
    return spec;
  }

  /** Like `find`, but past the cache. */
  async findFresh(id: string): Promise<InstanceSpec | undefined> {
    const declared = this.#inConfig().get(id);
    if (declared) return declared;
    this.#watch();
    const record = INSTANCE_ID.test(id) ? await this.#store.get(INSTANCES + id) : undefined;
    return record ? storedSpec(record) : this.#defaults.get(id);
  }

  async list(): Promise<InstanceSpec[]> {
    this.#watch();
    const specs = new Map(this.#defaults);
    for await (const record of scan(this.#store, { prefix: INSTANCES })) {
      const spec = storedSpec(record);
      specs.set(spec.id, spec);
    }
    return [...new Map([...specs, ...this.#inConfig()]).values()];
  }

  forget(id: string): void {
    this.epoch++;
    this.#cache.delete(id);
  }

  stop(): void {
    this.#unwatch?.();
  }

  /** The registry does not announce a new config, so a change is told at the first read after it. */
  #readConfig(section: unknown): Map<string, InstanceSpec> {
    const specs = specsInConfig(section);
    const earlier = this.#lastInConfig ?? specs;
    this.#lastInConfig = specs;
    for (const id of new Set([...earlier.keys(), ...specs.keys()])) {
      const spec = earlier.get(id);
      // The same object keeps the same revision.
      if (spec && isDeepStrictEqual(spec, specs.get(id))) specs.set(id, spec);
      else {
        this.forget(id);
        queueMicrotask(() => this.#onChange(id));
      }
    }
    return specs;
  }

  #watch(): void {
    if (this.#unwatch || this.#registry.closing) return;
    this.#unwatch = this.#store.watch(INSTANCES, (keys) => {
      for (const id of keys.map((key) => key.slice(INSTANCES.length))) {
        this.forget(id);
        this.#onChange(id);
      }
    });
  }
}

export function storedSpec({ key, value }: StoredRecord): InstanceSpec {
  const stored = value as StoredInstance;
  const { name, type: typeId, config, uid, version } = stored;
  const id = key.slice(INSTANCES.length);
  return { id, name, typeId, source: "store", config, stamp: `${uid} ${version}`, stored };
}

function specsInConfig(section: unknown): Map<string, InstanceSpec> {
  const declared = isPlainObject(section) ? (section as Record<string, InstanceDeclaration>) : {};
  return new Map(Object.entries(declared).map(([id, it]) => [id, declaredSpec(id, it, "config")]));
}

function declaredSpec(
  id: string,
  { type: typeId, name = id, config = {}, pluginId }: InstanceDeclaration,
  source: InstanceSource,
): InstanceSpec {
  return { id, name, typeId, pluginId, source, config, stamp: JSON.stringify([typeId, config]) };
}
