import type { Descriptor, TypeDisplay } from "./descriptor.js";
import type { StoredServices } from "./services.js";

export interface InstanceType<R extends object = object> extends Descriptor<R>, TypeDisplay {
  /** Unique among all plugins. Stored instances refer to it, so it must never change. */
  id: string;
  /** The methods that a runtime must have. Each is called with `(input, context)`. */
  methods: readonly string[];
}

export interface InstanceCallOptions {
  signal?: AbortSignal | undefined;
  timeoutMs?: number | undefined;
  requestId?: string | undefined;
}

export interface PluginInstances {
  /** The plugin's own state, secrets and log, which need no instance. */
  readonly own: StoredServices;
  /** The instances of this plugin's types. */
  list(): Promise<{ id: string; name: string; type: string }[]>;
  /** Calls one of the `methods` of an instance of this plugin's types. */
  call<Result = unknown>(
    instanceId: string,
    method: string,
    input?: unknown,
    options?: InstanceCallOptions,
  ): Promise<Result>;
}

export interface InstanceServicesApi {
  registerInstanceType<R extends object>(type: InstanceType<R>): void;
  readonly instances: PluginInstances;
}
