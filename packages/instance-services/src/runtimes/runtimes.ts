import { type Call, type Entry, HoldfastError, type MaybePromise } from "@holdfast/registry-core";
import { isStoreOutage } from "@holdfast/registry-core/store-retry";
import { instanceCall } from "../calls/instance-call.js";
import { isAhead } from "../config/upgrade.js";
import type { Environment } from "../environment.js";
import { instanceNotFound, typeNotFound, unavailable } from "../errors.js";
import { RESTART_DELAY_MS } from "../limits.js";
import type { InstanceSpec } from "../records/catalog.js";
import { type RegisteredType, typeSlot } from "../type-registration.js";
import type { InstanceCall, InstanceRunOptions } from "../types/port.js";
import { LiveInstance } from "./live-instance.js";

/** The instance was deleted and made anew with another type, while a call waited. */
const RETYPED = Symbol("retyped");

/** Starts each instance once per config and generation, and replaces it when either changes. */
export class Runtimes {
  readonly #env: Environment;
  /** By the generation's type, so that a late call on a retired one disturbs no newer runtime. */
  readonly #live = new WeakMap<RegisteredType, Map<string, LiveInstance>>();

  constructor(env: Environment) {
    this.#env = env;
  }

  async run<R>(
    id: string,
    options: InstanceRunOptions,
    work: (call: InstanceCall) => MaybePromise<R>,
  ): Promise<R> {
    const { registry, catalog } = this.#env;
    const spec = await catalog.find(id);
    if (!spec) throw instanceNotFound(id);
    const select = (): Entry<RegisteredType> => {
      const entry = registry.lookup(typeSlot, spec.typeId);
      if (!entry) throw unavailable(id, typeNotFound(spec.typeId, spec.pluginId));
      const { role } = entry.value.info;
      if (role === (options.role ?? role)) return entry;
      const problem = `It is for "${role}", and one for "${options.role}" is needed.`;
      throw unavailable(id, new HoldfastError("WRONG_ROLE", problem), entry.pluginId);
    };
    const result = await registry.run(select, options, ({ value: type }, call) =>
      this.#use(id, type, call, options, work),
    );
    return result === RETYPED ? this.run(id, options, work) : result;
  }

  /** The start that a call would use now, if there has been one. */
  current(spec: InstanceSpec, type: RegisteredType): LiveInstance | undefined {
    const live = this.#live.get(type)?.get(spec.id);
    return live && serves(live, spec) ? live : undefined;
  }

  /** Retires the instance's runtime if its config has changed or it is gone. */
  async retireStale(id: string): Promise<void> {
    const { catalog, registry } = this.#env;
    const { epoch } = catalog;
    const spec = await catalog.find(id);
    if (epoch !== catalog.epoch) return this.retireStale(id);
    for (const { value: type } of registry.view(typeSlot).entries) {
      const live = this.#live.get(type)?.get(id);
      if (live && !(spec && serves(live, spec))) this.#retire(live);
    }
  }

  async #use<R>(
    id: string,
    type: RegisteredType,
    call: Call,
    options: InstanceRunOptions,
    work: (call: InstanceCall) => MaybePromise<R>,
  ): Promise<R | typeof RETYPED> {
    const { catalog } = this.#env;
    for (;;) {
      // Read again under the hold, so that a stale config never replaces a newer runtime.
      const { epoch } = catalog;
      const spec = await catalog.find(id);
      if (epoch !== catalog.epoch) continue;
      if (!spec) throw instanceNotFound(id);
      if (spec.typeId !== type.info.id) return RETYPED;

      const live = this.#startedFor(spec, type, call);
      const done = live.use();
      try {
        const runtime = await live.started.catch((error: unknown) => {
          throw unavailable(id, error, type.info.pluginId);
        });
        call.throwIfAborted();
        if (runtime) return await work(instanceCall(live, runtime, call, options));
        this.#retire(live);
      } finally {
        done();
      }
    }
  }

  #startedFor(spec: InstanceSpec, type: RegisteredType, call: Call): LiveInstance {
    const env = this.#env;
    const byId = this.#live.get(type) ?? new Map<string, LiveInstance>();
    this.#live.set(type, byId);
    const earlier = byId.get(spec.id);
    if (earlier && serves(earlier, spec)) {
      const { failure } = earlier;
      if (!failure) return earlier;
      const isRecent = env.registry.clock.elapsed() < failure.at + RESTART_DELAY_MS;
      if (isRecent && !isStoreOutage(failure.error)) return earlier;
    }
    if (earlier) this.#retire(earlier);

    const masker = env.newMasker();
    const speaker = { instanceId: spec.id, pluginId: type.info.pluginId, masker };
    const live = new LiveInstance(spec, { env, type, speaker, call });
    byId.set(spec.id, live);
    return live;
  }

  #retire(live: LiveInstance): void {
    const byId = this.#live.get(live.type);
    if (byId?.get(live.spec.id) === live) byId.delete(live.spec.id);
    void live.close();
  }
}

function serves(live: LiveInstance, { stamp, stored }: InstanceSpec): boolean {
  if (live.spec.stamp === stamp) return true;
  // Another process has upgraded it. This one serves on until its own plugin is replaced.
  const isSame = stored !== undefined && stored.uid === live.spec.stored?.uid;
  return isSame && live.isReady && isAhead(stored, live.type);
}
