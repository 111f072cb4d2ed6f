import {
  type CallOptions,
  definePort,
  type Hold,
  type HoldfastError,
  type Json,
  type MaybePromise,
  type PluginScope,
  type Port,
  type StoreCheck,
  type Unsubscribe,
} from "@holdfast/registry-core";
import type { Config, Params, PipelineData, PipelineDataReader, Role } from "./types/plugins.js";

// The part of `@holdfast/instance-services` that is used here, since no contract imports another.

export interface InstanceTypeDefinition {
  id: string;
  role: Role;
  methods: readonly string[];
  descriptor: object;
  version?: string | undefined;
  display?: object | undefined;
  /** Where the descriptor is in what the author wrote. */
  field?: string | undefined;
  extra?: Json | undefined;
}

export interface InstanceTypeInfo {
  readonly id: string;
  readonly role: string;
  readonly pluginId: string;
  readonly version: string;
  readonly configSchema: object;
  readonly paramsSchema: { properties?: Record<string, object> } | undefined;
  readonly extra: Json | undefined;
}

export interface InstanceDeclaration {
  type: string;
  name?: string | undefined;
  config?: Config | undefined;
  pluginId?: string | undefined;
}

export interface InstanceInfo {
  readonly id: string;
  readonly name: string;
  readonly source: "store" | "config" | "default";
  readonly typeId: string;
  /** Absent while no loaded plugin has the type. */
  readonly type: InstanceTypeInfo | undefined;
  /** Changes whenever the instance's config or its plugin's code does. */
  readonly revision: string;
}

export interface InstanceRunOptions extends CallOptions {
  requestId?: string | undefined;
  role?: Role | undefined;
}

/** One use of an instance. Its runtime is not disposed before the work has settled. */
export interface InstanceCall {
  readonly instance: InstanceInfo & { readonly type: InstanceTypeInfo };
  readonly runtime: Readonly<Record<string, unknown>>;
  readonly hold: Hold;
  readonly signal: AbortSignal;
  /** The context has `signal`, `requestId`, `log` and the members of `extras`. */
  invoke(method: string, input: unknown, extras?: object): Promise<unknown>;
  /** Keeps the runtime and its plugin until the function given is called. */
  retain(label: string): () => void;
  mapError(error: unknown): HoldfastError;
  mask<T>(value: T): T;
  assertNoSecret(value: Json, what: string): void;
}

export interface RunData {
  readonly reader: PipelineDataReader;
  readonly writer: PipelineData;
}

export type SuppliedParams = Readonly<
  Record<string, string | number | boolean | readonly string[] | undefined>
>;

export interface DeletionVerdict {
  inUse?: string | undefined;
  checks?: readonly StoreCheck[] | undefined;
}

export interface InstanceHooks {
  prepareConfig?(config: Config, type: InstanceTypeInfo, instanceId: string): MaybePromise<Config>;
  beforeDelete?(instance: InstanceInfo): MaybePromise<DeletionVerdict | undefined>;
}

export interface Instances {
  defineType(scope: PluginScope, definition: InstanceTypeDefinition): boolean;
  declareDefault(id: string, declaration: InstanceDeclaration): void;
  addHooks(hooks: InstanceHooks): Unsubscribe;
  get(id: string): Promise<InstanceInfo | undefined>;
  list(filter?: { role?: string | undefined }): Promise<InstanceInfo[]>;
  run<R>(
    id: string,
    options: InstanceRunOptions,
    work: (call: InstanceCall) => MaybePromise<R>,
  ): Promise<R>;
  createData(): RunData;
  readQuery(query: string): Record<string, string[]>;
  params(
    instance: InstanceInfo,
    supplied: SuppliedParams,
    enabled: readonly string[],
  ): Promise<Params>;
}

export const instancesPort: Port<Instances> = definePort("instances");
