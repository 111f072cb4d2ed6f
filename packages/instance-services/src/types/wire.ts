import type { Json } from "@holdfast/registry-core";
import type { ConfigProblem, FieldSchema } from "./descriptor.js";
import type { InstanceSource } from "./port.js";
import type { Config } from "./services.js";

export interface InstanceTypeView {
  id: string;
  role: string;
  pluginId: string;
  version: string;
  name: string;
  description?: string;
  configSchemaVersion: number;
  configSchema: FieldSchema;
  paramsSchema?: FieldSchema;
  /** Key to text in the locale asked for, for the keys that `x-ui` hints name. */
  messages: Record<string, string>;
}

export interface InstanceView {
  id: string;
  name: string;
  type: string;
  /** Absent while no loaded plugin has the type. */
  role?: string;
  /** Only an instance from the `store` can be updated or deleted. */
  source: InstanceSource;
  /** What `instances.update` needs as `expectedVersion`. */
  version: number;
  /** Without secrets. */
  config: Config;
  /** For each secret field's JSON Pointer, whether it has a value. */
  secretPresence: Record<string, boolean>;
  /** `idle` has not started yet. */
  status: "ready" | "idle" | "unavailable";
  problem?: { code: string; message: string };
}

export type SecretEdit = { action: "preserve" | "clear" } | { action: "replace"; value: Json };

/** By JSON Pointer. A secret that is left out is preserved. */
export type SecretEdits = Record<string, SecretEdit>;

export interface CreateInstanceParams {
  /** By default, a new UUID. */
  id?: string;
  type: string;
  name?: string;
  /** Without secrets, which go in `secretEdits`. */
  config?: Config;
  secretEdits?: SecretEdits;
}

export interface UpdateInstanceParams {
  id: string;
  expectedVersion: number;
  name?: string;
  /** Replaces the whole config but its secrets. Left out, the config stays. */
  config?: Config;
  secretEdits?: SecretEdits;
}

export interface DeleteInstanceParams {
  id: string;
  expectedVersion?: number;
}

/** The `details` of `CONFIG_INVALID` and `NEW_INSTANCE_REQUIRED`. */
export interface ConfigErrorDetails {
  problems: ConfigProblem[];
}

/** The payload of the event `instances.changed`. */
export interface InstancesChanged {
  /** Absent when a plugin's types came or went. */
  id?: string;
}

/** Reading needs `operator.read`, and changing `operator.admin`. */
export interface InstanceOperations {
  "instances.types": { params: { locale?: string }; result: { types: InstanceTypeView[] } };
  "instances.list": { params: { role?: string }; result: { instances: InstanceView[] } };
  "instances.get": { params: { id: string }; result: InstanceView };
  "instances.create": { params: CreateInstanceParams; result: InstanceView };
  "instances.update": { params: UpdateInstanceParams; result: InstanceView };
  "instances.delete": { params: DeleteInstanceParams; result: { ok: true } };
}
