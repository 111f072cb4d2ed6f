import { HoldfastError, messageOf, type Store, type StoreWrite } from "@holdfast/registry-core";
import { SecretKey } from "./cipher.js";
import { Keyring, type KeySource, keySourceOf } from "./keyring.js";
import {
  idOf,
  KEY_IN_USE,
  keyIdOf,
  LAST_SEAL,
  PURGED,
  purgeIfDue,
  storedSecrets,
} from "./records.js";

const MOST_ATTEMPTS = 100;

export interface RotateOptions {
  store: Store;
  /** The key in use. */
  key: string | KeySource;
  /** Keep it safe first: from the commit on, nothing else opens the secrets. */
  newKey: string;
  /** Erases the secrets that cannot be read. Reading one goes on failing until it is replaced. */
  forgetUnreadable?: boolean | undefined;
}

export interface Rotation {
  reencrypted: number;
  /** The ids of the secrets that have to be entered again. */
  forgotten: string[];
}

/** Whether the store's secrets are encrypted with this key. */
export async function isKeyInUse(store: Store, key: string): Promise<boolean> {
  return keyIdOf(await store.get(KEY_IN_USE)) === new SecretKey(key, "the new key's place").id;
}

/** Re-encrypts every secret in one commit, and purges the store. It is harmless to repeat. */
export async function rotateVault(options: RotateOptions): Promise<Rotation> {
  const { store } = options;
  for (let attempt = 0; attempt < MOST_ATTEMPTS; attempt++) {
    const [inUse, lastSeal] = await store.getMany([KEY_IN_USE, LAST_SEAL]);
    const { checks, writes, rotation } = await reencrypt(options, keyIdOf(inUse));
    checks.push({ key: KEY_IN_USE, version: inUse?.version ?? null });
    checks.push({ key: LAST_SEAL, version: lastSeal?.version ?? null });
    if (!(await store.commit(checks, writes)).ok) continue;
    await purgeIfDue(store).catch((cause: unknown) => {
      const problem = `The key was changed, but the store's files may still have the old ciphertext: ${messageOf(cause)}`;
      const remedy = "Use the new key from now on; the host's next start erases the rest.";
      throw new HoldfastError("SECRETS_NOT_PURGED", problem, { remedy, cause });
    });
    return rotation;
  }
  throw new HoldfastError("SECRETS_BUSY", "Secrets kept changing, so the key was not changed.", {
    retryable: true,
    remedy: "Try again, or stop the host first.",
  });
}

interface Plan {
  checks: { key: string; version: number | null }[];
  writes: StoreWrite[];
  rotation: Rotation;
}

async function reencrypt(options: RotateOptions, keyIdInUse: unknown): Promise<Plan> {
  const newKey = new SecretKey(options.newKey, "newKey");
  const keyring = new Keyring(keySourceOf(options.key));
  const oldKey = keyIdInUse === newKey.id ? newKey : await keyring.find(keyIdInUse);
  const rotation: Rotation = { reencrypted: 0, forgotten: [] };
  const checks: Plan["checks"] = [];
  const writes: StoreWrite[] = [
    { type: "put", key: KEY_IN_USE, value: { keyId: newKey.id } },
    { type: "put", key: PURGED, value: false },
  ];
  const unreadable: string[] = [];

  for await (const record of storedSecrets(options.store)) {
    const id = idOf(record);
    const secret = oldKey?.open(id, record.value);
    if (secret !== undefined) rotation.reencrypted++;
    else rotation.forgotten.push(id);
    if (secret === undefined && record.value !== null) unreadable.push(id);
    // A secret that is deleted meanwhile must not come back.
    checks.push({ key: record.key, version: record.version });
    const value = secret === undefined ? null : newKey.seal(id, secret);
    writes.push({ type: "put", key: record.key, value });
  }

  if (unreadable.length === 0 || options.forgetUnreadable) return { checks, writes, rotation };
  if (!oldKey) throw keyring.mismatch();
  const problem = `The key was not changed: the secrets of ${unreadable.join(", ")} are damaged.`;
  const remedy = "Enter them again, or give them up with --forget-unreadable.";
  throw new HoldfastError("SECRET_UNREADABLE", problem, { remedy });
}
