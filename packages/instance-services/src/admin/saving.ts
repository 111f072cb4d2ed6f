import { randomUUID } from "node:crypto";
import {
  copyJson,
  type Entry,
  HoldfastError,
  isHoldfastError,
  type StoreCheck,
} from "@holdfast/registry-core";
import { checkConfig, checkSize, type ConfigWork, refuse } from "../config/check.js";
import { commitConfig } from "../config/commit.js";
import { needsUpgrade } from "../config/upgrade.js";
import type { Environment } from "../environment.js";
import { instanceNotFound, typeNotFound } from "../errors.js";
import { INSTANCE_ID, MAX_STORED_INSTANCES } from "../limits.js";
import { type InstanceSpec, storedSpec } from "../records/catalog.js";
import { deletionOf, type Reading, secretsCell } from "../records/cells.js";
import { INSTANCES, type StoredInstance } from "../records/format.js";
import { infoOf } from "../runtimes/info.js";
import { readAt, withFields, without, withoutBranches, writeAt } from "../schemas/pointers.js";
import { type RegisteredType, typeSlot } from "../type-registration.js";
import type { ConfigProblem } from "../types/descriptor.js";
import type { Config } from "../types/services.js";
import type {
  CreateInstanceParams,
  DeleteInstanceParams,
  SecretEdits,
  UpdateInstanceParams,
} from "../types/wire.js";

/** A change is tried again when only something that it read has changed, such as a token. */
const MOST_ATTEMPTS = 20;

/** Gives the id. */
export async function createInstance(
  env: Environment,
  params: CreateInstanceParams,
): Promise<string> {
  const { id = randomUUID(), name = params.id ?? params.type, config = {}, secretEdits } = params;
  if (!INSTANCE_ID.test(id)) {
    const problem = 'An instance id has 1 to 64 letters, digits, ".", "_" or "-".';
    const remedy = "Begin it with a letter or a digit.";
    throw new HoldfastError("INVALID_INPUT", problem, { field: "id", remedy });
  }
  if (await env.catalog.findFresh(id)) throw exists(id);
  if ((await env.store.count({ prefix: INSTANCES })) >= MAX_STORED_INSTANCES) {
    const problem = `A host keeps at most ${MAX_STORED_INSTANCES} instances.`;
    throw new HoldfastError("TOO_MANY_INSTANCES", problem, { remedy: "Delete one first." });
  }
  const created = await withType(env, id, params.type, async (work) =>
    commitConfig(work, {
      identity: { uid: randomUUID(), name, version: 1 },
      config: await checkConfig(work, edited(work.type, config, {}, secretEdits)),
      ownSecrets: { value: {}, version: 1 },
      checks: [{ key: INSTANCES + id, version: null }],
    }),
  );
  if (!created) throw exists(id);
  return id;
}

export function updateInstance(env: Environment, params: UpdateInstanceParams): Promise<void> {
  return untilCommitted(params.id, async () => {
    const { stored, check } = await editable(env, params);
    const reading = await secretsCell(env, { id: params.id, uid: stored.uid }).read();
    if (!reading) return false;
    const checks = [...reading.checks, check];
    return withType(env, params.id, stored.type, (work) =>
      save(work, stored, { ...reading, checks }, params),
    );
  });
}

export function deleteInstance(env: Environment, params: DeleteInstanceParams): Promise<void> {
  const { id } = params;
  return untilCommitted(id, async () => {
    const { spec, check } = await editable(env, params);
    const info = infoOf(spec, env.registry.lookup(typeSlot, spec.typeId)?.value);
    const checks = [check];
    for (const hooks of env.hooks) {
      const verdict = await hooks.beforeDelete?.(info);
      checks.push(...(verdict?.checks ?? []));
      if (verdict?.inUse === undefined) continue;
      const problem = `The instance "${id}" cannot be deleted. ${verdict.inUse}`;
      throw new HoldfastError("INSTANCE_IN_USE", problem);
    }
    const { ok } = await env.vault.commit(checks, deletionOf(env, id));
    env.catalog.forget(id);
    return ok;
  });
}

async function save(
  work: ConfigWork,
  stored: StoredInstance,
  reading: Reading,
  { name = stored.name, config, secretEdits = {} }: UpdateInstanceParams,
): Promise<boolean> {
  const { type } = work;
  const editsSecrets = Object.values(secretEdits).some(({ action }) => action !== "preserve");
  const readable = await reading.open().catch((error: unknown) => {
    // Entering them again is the cure for damaged secrets.
    if (editsSecrets && isHoldfastError(error, "SECRET_UNREADABLE")) return undefined;
    throw error;
  });
  const secrets = readable ?? {};
  work.speaker.masker.learn(secrets);

  const earlier = withFields(stored.config, secrets, stored.secretPointers);
  const settings = config ?? without(earlier, type.secretPointers);
  const whole = edited(type, settings, earlier, secretEdits);
  const mayFill = !readable || needsUpgrade(stored, type);
  return commitConfig(work, {
    identity: { uid: stored.uid, name, version: stored.version + 1 },
    config: await checkConfig(work, whole, { config: earlier, mayFill }),
    ownSecrets: {
      value: withoutBranches(secrets, stored.secretPointers),
      version: reading.version + 1,
    },
    checks: reading.checks,
    replaces: stored.config,
  });
}

/** The whole config: `settings`, with the secrets of `earlier` as `edits` leave them. */
function edited(
  { secretPointers }: RegisteredType,
  settings: Config,
  earlier: Config,
  edits: SecretEdits = {},
): Config {
  checkSize(settings);
  checkSize(edits);
  const problems: ConfigProblem[] = secretPointers
    .filter((path) => readAt(settings, path) !== undefined)
    .map((path) => ({ path, message: "is a secret, and is set through secretEdits" }));

  const preserved = secretPointers.filter(
    (path) => (edits[path]?.action ?? "preserve") === "preserve",
  );
  const whole = withFields(settings, earlier, preserved);
  for (const [path, edit] of Object.entries(edits)) {
    if (!secretPointers.includes(path)) problems.push({ path, message: "is not a secret field" });
    else if (edit.action !== "replace") continue;
    else if (edit.value === undefined) problems.push({ path, message: "needs a value" });
    else writeAt(whole, path, copyJson(edit.value));
  }
  refuse(problems);
  return whole;
}

async function editable(
  env: Environment,
  { id, expectedVersion }: DeleteInstanceParams,
): Promise<{ spec: InstanceSpec; stored: StoredInstance; check: StoreCheck }> {
  const found = await env.catalog.findFresh(id);
  if (found && !found.stored) {
    const by = found.source === "config" ? "in the config file" : "by the host";
    throw new HoldfastError("INSTANCE_READ_ONLY", `The instance "${id}" is declared ${by}.`, {
      remedy: `Set instances.${id} in the config file, or create another instance.`,
    });
  }
  const record = found && (await env.store.get(INSTANCES + id));
  if (!record) throw instanceNotFound(id);
  const stored = record.value as StoredInstance;
  if (stored.version !== (expectedVersion ?? stored.version)) {
    const problem = `The instance "${id}" is at version ${stored.version}, not ${expectedVersion}.`;
    throw new HoldfastError("CONFLICT", problem, { remedy: "Read it again, and redo the change." });
  }
  return { spec: storedSpec(record), stored, check: { key: record.key, version: record.version } };
}

function withType<R>(
  env: Environment,
  instanceId: string,
  typeId: string,
  task: (work: ConfigWork) => Promise<R>,
): Promise<R> {
  const select = (): Entry<RegisteredType> => {
    const entry = env.registry.lookup(typeSlot, typeId);
    if (!entry) throw typeNotFound(typeId);
    return entry;
  };
  return env.registry.run(select, { label: `save instance ${instanceId}` }, (entry, call) => {
    const speaker = { instanceId, pluginId: entry.pluginId, masker: env.newMasker() };
    return task({ env, type: entry.value, speaker, call });
  });
}

async function untilCommitted(id: string, attempt: () => Promise<boolean>): Promise<void> {
  for (let count = 0; count < MOST_ATTEMPTS; count++) if (await attempt()) return;
  const problem = `The instance "${id}" kept changing.`;
  throw new HoldfastError("CONFLICT", problem, { retryable: true, remedy: "Try again." });
}

function exists(id: string): HoldfastError {
  const options = { field: "id", remedy: "Choose another id." };
  return new HoldfastError("INSTANCE_EXISTS", `There is an instance "${id}" already.`, options);
}
