import type { Config } from "../types/services.js";

/** By instance id. */
export const INSTANCES = "instances/records/";
/** By owner id: `{ version, value }`. */
export const STATES = "instances/state/";
/** By owner id: `{ version }`. The values are in the vault, under the same id. */
export const SECRET_VERSIONS = "instances/secrets/";

export type StoredInstance = {
  /** Tells it from an earlier instance that had its id. */
  uid: string;
  name: string;
  type: string;
  /** Starts at 1, and rises with each save and upgrade. */
  version: number;
  /** Of the plugin that the config was last saved for. */
  pluginVersion: string;
  configSchemaVersion: number;
  /** Without secrets. */
  config: Config;
  /** The fields that were secrets then. */
  secretPointers: string[];
};

/** Whose state and secrets are meant. */
export interface Owner {
  readonly id: string;
  /** Of a stored instance, whose records go when it is deleted. */
  readonly uid?: string;
  /** The secrets in a declared instance's config. Its vault value is `{ value, declared }`. */
  readonly declared?: Config;
}

/** With the type in its id, a declaration that changes type inherits nothing from the last one. */
export function declaredOwner(id: string, typeId: string, declared: Config): Owner {
  return { id: `${encodeURIComponent(id)}@${encodeURIComponent(typeId)}`, declared };
}

export function pluginOwner(pluginId: string): Owner {
  return { id: `@${encodeURIComponent(pluginId)}` };
}
