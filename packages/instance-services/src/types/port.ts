import type {
  CallOptions,
  Hold,
  HoldfastError,
  Json,
  MaybePromise,
  PluginScope,
  StoreCheck,
  Unsubscribe,
} from "@holdfast/registry-core";
import type { Params, PipelineData, PipelineDataReader } from "./context.js";
import type { Descriptor, FieldSchema, TypeDisplay } from "./descriptor.js";
import type { Config } from "./services.js";

export interface InstanceTypeDefinition {
  /** Unique among all plugins. Stored instances refer to it, so it must never change. */
  id: string;
  /** What its instances are for, such as `storage`. */
  role: string;
  /** The methods that a runtime must have. */
  methods: readonly string[];
  descriptor: Descriptor<object>;
  /** By default, the plugin's. A later one upgrades the stored instances. */
  version?: string | undefined;
  display?: TypeDisplay | undefined;
  /** Where the descriptor is in what the author wrote, such as `stages.upload`, for messages. */
  field?: string | undefined;
  /** The role's own data about the type. It comes back as `extra` in its info. */
  extra?: Json | undefined;
}

export interface InstanceTypeInfo {
  readonly id: string;
  readonly role: string;
  readonly pluginId: string;
  readonly version: string;
  readonly configSchema: FieldSchema;
  readonly paramsSchema: FieldSchema | undefined;
  readonly extra: Json | undefined;
}

/** `default` is declared by the host, and `config` in its config. Neither can be edited. */
export type InstanceSource = "store" | "config" | "default";

export interface InstanceDeclaration {
  type: string;
  name?: string | undefined;
  /** The whole config, secrets included. */
  config?: Config | undefined;
  /** The plugin that has the type, to be named in the error if it is not loaded. */
  pluginId?: string | undefined;
}

export interface InstanceInfo {
  readonly id: string;
  readonly name: string;
  readonly source: InstanceSource;
  readonly typeId: string;
  /** Absent while no loaded plugin has the type. */
  readonly type: InstanceTypeInfo | undefined;
  /** Changes whenever the instance's config or its plugin's code does. For caches and ETags. */
  readonly revision: string;
}

export interface InstanceRunOptions extends CallOptions {
  /** By default, a new UUID. */
  requestId?: string | undefined;
  /** An instance with another role gives `INSTANCE_UNAVAILABLE`. */
  role?: string | undefined;
}

/** One use of an instance. Its runtime is not disposed before the work has settled. */
export interface InstanceCall {
  readonly instance: InstanceInfo & { readonly type: InstanceTypeInfo };
  /** For reading members such as `cacheable`. Call its methods through `invoke`. */
  readonly runtime: Readonly<Record<string, unknown>>;
  /** Pass it as `caller` to a call made from inside this one. */
  readonly hold: Hold;
  readonly signal: AbortSignal;
  /**
   * Calls `runtime[method](input, context)` with a new context: `signal`, `requestId`, `log`, and
   * the members of `extras`, which may bring a `signal` of its own. A throw goes through `mapError`.
   */
  invoke(method: string, input: unknown, extras?: object): Promise<unknown>;
  /** Keeps the runtime and its plugin, as for a stream, until the function given is called. */
  retain(label: string): () => void;
  /**
   * A `PluginError` becomes `PLUGIN_<code>` with its `retryable` and `details.pluginError: true`.
   * A host's error keeps its code, and anything else is `PLUGIN_FAILED`. All are masked.
   */
  mapError(error: unknown): HoldfastError;
  /** A copy of a text or of JSON without the instance's secrets and without URL passwords. */
  mask<T>(value: T): T;
  /** Throws `SECRET_EXPOSED` if `mask` would change the value. `what` names it, as in "locator". */
  assertNoSecret(value: Json, what: string): void;
}

/** The `data` of one run. */
export interface RunData {
  /** Has no `set`. */
  readonly reader: PipelineDataReader;
  readonly writer: PipelineData;
}

/** A list holds the texts of a query, which are converted. Any other value must have its type. */
export type SuppliedParams = Readonly<
  Record<string, string | number | boolean | readonly string[] | undefined>
>;

export interface DeletionVerdict {
  /** Why it must stay, as a sentence. */
  inUse?: string | undefined;
  /** What the verdict rests on. The deletion commits only if these hold, or else asks again. */
  checks?: readonly StoreCheck[] | undefined;
}

export interface InstanceHooks {
  /** Gives the config to keep. It runs on a valid one: on save, upgrade, and a declared one's start. */
  prepareConfig?(config: Config, type: InstanceTypeInfo, instanceId: string): MaybePromise<Config>;
  beforeDelete?(instance: InstanceInfo): MaybePromise<DeletionVerdict | undefined>;
}

/** The port named `instances`, for contracts whose plugins have configured instances. */
export interface Instances {
  /** Call it inside a registrar. A bad definition is refused by field, and gives `false`. */
  defineType(scope: PluginScope, definition: InstanceTypeDefinition): boolean;
  /** Adds an instance that starts on first use. One with its id in the config replaces it. */
  declareDefault(id: string, declaration: InstanceDeclaration): void;
  /** The hooks are asked about instances of every role. */
  addHooks(hooks: InstanceHooks): Unsubscribe;
  /** Runs no plugin code, and is cached. */
  get(id: string): Promise<InstanceInfo | undefined>;
  list(filter?: { role?: string | undefined }): Promise<InstanceInfo[]>;
  /** Rejects with `INSTANCE_NOT_FOUND` or `INSTANCE_UNAVAILABLE` if the work cannot start. */
  run<R>(
    id: string,
    options: InstanceRunOptions,
    work: (call: InstanceCall) => MaybePromise<R>,
  ): Promise<R>;
  createData(): RunData;
  /** Splits a query string. Past 64 parameters or 8192 characters it throws `INVALID_PARAMS`. */
  readQuery(query: string): Record<string, string[]>;
  /** Those that are declared, enabled and supplied. A bad one gives `INVALID_PARAMS`. */
  params(
    instance: InstanceInfo,
    supplied: SuppliedParams,
    enabled: readonly string[],
  ): Promise<Params>;
}
