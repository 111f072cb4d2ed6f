import type { StoreCheck } from "@holdfast/registry-core";
import { SECRETS_LIMITS } from "../limits.js";
import { secretsCell, type Write } from "../records/cells.js";
import { INSTANCES, type StoredInstance } from "../records/format.js";
import { readAt, withFields, without } from "../schemas/pointers.js";
import type { Config, Versioned } from "../types/services.js";
import { checkSize, type ConfigWork } from "./check.js";

export interface Save {
  identity: Pick<StoredInstance, "uid" | "name" | "version">;
  /** Checked, with its secrets. */
  config: Config;
  /** What the plugin keeps among its secrets besides the config's, and their new version. */
  ownSecrets: Versioned;
  checks: StoreCheck[];
  /** The config that was stored until now. */
  replaces?: Config;
}

/** Stores an instance and its secrets in one commit. Gives `false` if a check failed. */
export async function commitConfig(
  { env, type, speaker }: ConfigWork,
  { identity, config, ownSecrets, checks, replaces = {} }: Save,
): Promise<boolean> {
  const id = speaker.instanceId;
  const secretPointers = [...type.secretPointers];
  const record: StoredInstance = {
    ...identity,
    type: type.info.id,
    pluginVersion: type.info.version,
    configSchemaVersion: type.descriptor.configSchemaVersion,
    config: without(config, secretPointers),
    secretPointers,
  };
  const value = withFields(ownSecrets.value, config, secretPointers);
  checkSize(value, SECRETS_LIMITS);
  const writes: Write[] = [
    { type: "put", key: INSTANCES + id, value: record },
    ...secretsCell(env, { id }).writes({ value, version: ownSecrets.version }),
  ];
  // A field that has only now become a secret is still in the store's files, in the clear.
  const purge = secretPointers.some((pointer) => readAt(replaces, pointer) !== undefined);
  const { ok } = await env.vault.commit(checks, writes, { purge });
  env.catalog.forget(id);
  return ok;
}
