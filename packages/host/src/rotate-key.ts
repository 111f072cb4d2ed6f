import { existsSync } from "node:fs";
import { readdir, rename, rm } from "node:fs/promises";
import { join } from "node:path";
import {
  generateSecretKey,
  isKeyInUse,
  type KeySource,
  rotateVault,
  type Rotation,
} from "@holdfast/instance-services";
import { HoldfastError, type Store, systemClock } from "@holdfast/registry-core";
import { tryLease } from "@holdfast/registry-core/store-lease";
import { storeReplicas } from "@holdfast/store";
import { type DataPaths, dataPaths } from "./data-dir.js";
import type { HostOptions } from "./options.js";
import { assertReplicasHaveKey } from "./replica-credentials.js";
import {
  createKeyFile,
  flushDirectoryOf,
  keyInVariable,
  keySourceOf,
  readKeyFile,
} from "./secret-key.js";
import { openHostStore } from "./store.js";
import { readStoreKey, storeConfigOf } from "./store-config.js";
import { KEY_VARIABLE, NEW_KEY_VARIABLE } from "./variables.js";

const LEASE = { key: "vault/rotation", ttlMs: 120_000, clock: systemClock };

export interface RotateKeyOptions extends Pick<
  HostOptions,
  "dataDir" | "variables" | "configFile" | "config"
> {
  /** Gives up the secrets that cannot be read, as when the key is lost. */
  forgetUnreadable?: boolean | undefined;
}

export interface KeyRotation extends Rotation {
  /** Where the new key is. Absent if the key comes from the environment. */
  keyFile?: string;
}

/**
 * Re-encrypts the store's secrets under a new key. Hosts that read the key file follow by
 * themselves; those that have the key from the environment must be stopped first, unless they are
 * replicas that were started with the new key as well.
 */
export async function rotateSecretKey(options: RotateKeyOptions): Promise<KeyRotation> {
  const { variables, forgetUnreadable } = options;
  const paths = dataPaths(options.dataDir);
  const chosen = keyInVariable(variables, NEW_KEY_VARIABLE);
  const current = keyInVariable(variables, KEY_VARIABLE);
  if (current && (!chosen || chosen === current)) throw needsNewKey();
  const key = current ? keySourceOf(paths, variables) : keyFileAlone(paths.secretKey);
  const config = await readStoreKey(options);
  const isShared = storeConfigOf({}, config) !== undefined;
  if (isShared && !current) throw needsKeyInVariable(paths);
  if (!isShared && !existsSync(paths.store)) throw noStore(paths);

  const opened = await openHostStore(options, config);
  const { store } = opened;
  let lease: Awaited<ReturnType<typeof tryLease>>;
  try {
    lease = await tryLease({ store, ...LEASE });
    if (!lease) throw alreadyRotating();
    const newKey = chosen ?? generateSecretKey();
    const rotate = (): Promise<Rotation> => rotateVault({ store, key, newKey, forgetUnreadable });
    if (isShared) await assertNoReplicaIsLeftOut(store, newKey);
    if (current) return await rotate();

    // The new key is on the disk before anything is encrypted with it.
    await settleKeyFiles(store, paths);
    await createKeyFile(paths.nextSecretKey, newKey);
    const rotation = await rotate().finally(() => settleKeyFiles(store, paths));
    return { ...rotation, keyFile: paths.secretKey };
  } finally {
    await lease?.release();
    await opened.close();
  }
}

async function assertNoReplicaIsLeftOut(store: Store, newKey: string): Promise<void> {
  await using replicas = storeReplicas({ store });
  await replicas.start();
  await assertReplicasHaveKey(replicas, newKey);
}

function keyFileAlone(file: string): KeySource {
  return {
    name: file,
    read: async () => [await readKeyFile(file)].filter((key) => key !== undefined),
  };
}

/** Leaves one key file, whether the last rotation got as far as its commit or not. */
async function settleKeyFiles(store: Store, paths: DataPaths): Promise<void> {
  const next = await readKeyFile(paths.nextSecretKey);
  if (next && (await isKeyInUse(store, next))) await rename(paths.nextSecretKey, paths.secretKey);
  const files = (await readdir(paths.root)).map((name) => join(paths.root, name));
  const withDrafts = files.filter((file) => file.startsWith(paths.nextSecretKey));
  for (const file of withDrafts) await rm(file, { force: true });
  await flushDirectoryOf(paths.secretKey);
}

function needsNewKey(): HoldfastError {
  const problem = `The key comes from ${KEY_VARIABLE}, so you choose and keep the new one.`;
  const remedy = `Set ${NEW_KEY_VARIABLE} to another 64 hex digits, as from \`openssl rand -hex 32\`.`;
  return new HoldfastError("SECRET_KEY_MISSING", problem, { remedy });
}

function needsKeyInVariable({ secretKey }: DataPaths): HoldfastError {
  const problem = "On PostgreSQL, a new key file would reach only one replica's data directory.";
  const remedy = `Set ${KEY_VARIABLE} to the present key, which ${secretKey} may have, and ${NEW_KEY_VARIABLE} to the new one.`;
  return new HoldfastError("SECRET_KEY_MISSING", problem, { remedy });
}

function noStore({ root }: DataPaths): HoldfastError {
  const remedy = "Name the host's data directory with --data.";
  return new HoldfastError("NO_STORE", `No host has used ${root}.`, { remedy });
}

function alreadyRotating(): HoldfastError {
  const remedy = "Wait for it, or for two minutes if it was killed in another container.";
  const problem = "Another process is changing the key.";
  return new HoldfastError("SECRETS_BUSY", problem, { remedy, retryable: true });
}
