import { copyJson, HoldfastError, isPlainObject, messageOf } from "@holdfast/registry-core";
import { secretsCell } from "../records/cells.js";
import type { StoredInstance } from "../records/format.js";
import { readAt, withFields, withoutBranches } from "../schemas/pointers.js";
import type { RegisteredType } from "../type-registration.js";
import type { Config } from "../types/services.js";
import { askPlugin, checkConfig, type ConfigWork } from "./check.js";
import { commitConfig } from "./commit.js";

/** Only ever forwards, so that processes with different versions do not undo each other's work. */
export function needsUpgrade(stored: StoredInstance, type: RegisteredType): boolean {
  if (isAhead(stored, type)) return false;
  const hasBareSecret = type.secretPointers.some((at) => readAt(stored.config, at) !== undefined);
  return hasBareSecret || isBehind(stored, type);
}

/** Whether the config was saved for a schema that this code does not know yet. */
export function isAhead(stored: StoredInstance, { descriptor }: RegisteredType): boolean {
  return stored.configSchemaVersion > descriptor.configSchemaVersion;
}

/** Does nothing if another process got there first; the caller reads the instance again. */
export async function upgrade(work: ConfigWork, stored: StoredInstance): Promise<void> {
  const { env, speaker } = work;
  const { uid, name, version, secretPointers } = stored;
  const reading = await secretsCell(env, { id: speaker.instanceId, uid }).read();
  const latest = await env.catalog.findFresh(speaker.instanceId);
  if (!reading || latest?.stored?.version !== version) {
    env.catalog.forget(speaker.instanceId);
    return;
  }

  const secrets = await reading.open();
  speaker.masker.learn(secrets);
  // A field that has just become a secret is still in the config.
  const earlier = withFields(stored.config, secrets, secretPointers);
  speaker.masker.learn(withFields({}, earlier, work.type.secretPointers));
  const migrated = await migrate(work, stored, earlier);
  const config = await checkConfig(work, migrated, { config: earlier, mayFill: true });
  await commitConfig(work, {
    identity: { uid, name, version: version + 1 },
    config,
    ownSecrets: { value: withoutBranches(secrets, secretPointers), version: reading.version + 1 },
    checks: reading.checks,
    replaces: stored.config,
  });
}

async function migrate(work: ConfigWork, stored: StoredInstance, config: Config): Promise<Config> {
  const { descriptor, info } = work.type;
  if (!descriptor.migrateConfig || !isBehind(stored, work.type)) return config;
  const { pluginVersion, configSchemaVersion } = stored;
  const from = { pluginVersion, configSchemaVersion };
  const failed = (why: string): HoldfastError =>
    new HoldfastError(
      "PLUGIN_MIGRATION_FAILED",
      `Its config was not upgraded from ${pluginVersion} to ${info.version}: ${why}`,
      { pluginId: info.pluginId, remedy: "Load the earlier version, or save a new config." },
    );

  const migrated = await askPlugin(work, () =>
    descriptor.migrateConfig?.({ from, apiVersion: 1, config: copyJson(config) }),
  ).catch((error: unknown) => {
    throw failed(messageOf(error).replace(/\.?$/, "."));
  });
  if (!isPlainObject(migrated)) throw failed("migrateConfig gave no object.");
  return migrated;
}

function isBehind(stored: StoredInstance, { descriptor, info }: RegisteredType): boolean {
  if (stored.configSchemaVersion < descriptor.configSchemaVersion) return true;
  return isLater(info.version, stored.pluginVersion);
}

/** Numbers compare as numbers, and a release follows its pre-releases. */
function isLater(version: string, other: string): boolean {
  if (version === other) return false;
  const [release = "", preRelease] = version.split(/-(.*)/);
  const [otherRelease = "", otherPreRelease] = other.split(/-(.*)/);
  const { compare } = new Intl.Collator("en", { numeric: true });
  if (release !== otherRelease) return compare(release, otherRelease) > 0;
  if (preRelease === undefined || otherPreRelease === undefined) return preRelease === undefined;
  return compare(preRelease, otherPreRelease) > 0;
}
