import type { Json, MaybePromise } from "@holdfast/registry-core";
import type { Config, InstanceServices } from "./services.js";

/** The subset of JSON Schema that describes a setting or a parameter. */
export interface FieldSchema {
  type?: "object" | "array" | "string" | "number" | "integer" | "boolean" | "null";
  title?: string;
  description?: string;
  properties?: Record<string, FieldSchema>;
  items?: FieldSchema;
  required?: readonly string[];
  additionalProperties?: false;
  enum?: readonly Json[];
  const?: Json;
  /** Only pre-fills a new form. */
  default?: Json;
  minimum?: number;
  maximum?: number;
  exclusiveMinimum?: number;
  exclusiveMaximum?: number;
  multipleOf?: number;
  minLength?: number;
  maxLength?: number;
  minItems?: number;
  maxItems?: number;
  uniqueItems?: boolean;
  pattern?: string;
  format?: string;
  allOf?: readonly FieldSchema[];
  anyOf?: readonly FieldSchema[];
  oneOf?: readonly FieldSchema[];
  not?: FieldSchema;
  if?: FieldSchema;
  then?: FieldSchema;
  else?: FieldSchema;
  /** Kept encrypted, left out of `config`, and read with `services.readSecrets()`. */
  "x-sensitive"?: boolean;
  /** Cannot be changed once the instance exists. */
  "x-immutable"?: boolean;
  /** Display hints, such as `x-ui`. They have no effect on validation. */
  [hint: `x-${string}`]: unknown;
}

export interface ConfigProblem {
  /** A JSON Pointer; empty for the whole config. */
  path: string;
  message: string;
}

export interface Runtime {
  /** Awaited once, after the runtime's last call and stream. */
  dispose?(): MaybePromise<void>;
}

export interface CreateInstanceInput {
  /** The instance's id, not the plugin's. */
  id: string;
  /** Deeply frozen, and without secrets. */
  config: Readonly<Config>;
  services: InstanceServices;
}

export interface MigrateConfigInput {
  from: { pluginVersion: string; configSchemaVersion: number };
  apiVersion: 1;
  /** The whole config, secrets included. */
  config: Config;
}

export interface Descriptor<R extends object = Runtime> {
  configSchemaVersion: number;
  /** Without it, only `{}` is valid. */
  configSchema?: FieldSchema | undefined;
  /** Flat, optional strings, numbers, integers and booleans. */
  paramsSchema?: FieldSchema | undefined;
  createInstance(input: CreateInstanceInput): MaybePromise<R>;
  /** Sees secrets too. Only the paths are reported, since a message might quote one. */
  validateConfig?(config: Readonly<Config>): MaybePromise<{ message: string; path?: string }[]>;
  migrateConfig?(input: MigrateConfigInput): MaybePromise<Config>;
}

/** How a type is shown: plain texts, or keys into `messages`. */
export interface TypeDisplay {
  name?: string | undefined;
  description?: string | undefined;
  defaultLocale?: string | undefined;
  nameKey?: string | undefined;
  descriptionKey?: string | undefined;
  /** Locale to key to text. */
  messages?: Record<string, Record<string, string>> | undefined;
}
