import { HoldfastError, type Store } from "@holdfast/registry-core";
import { SecretKey } from "./cipher.js";
import { Keyring, type KeySource } from "./keyring.js";
import { KEY_IN_USE, keyIdOf } from "./records.js";

/** Tells keys apart, and gives nothing of one away. */
export function secretKeyId(key: string): string {
  return new SecretKey(key, "the given text").id;
}

/** Rejects if the store is meant for another key, even while it has no secret. */
export async function assertKeyFits(store: Store, source: KeySource): Promise<void> {
  const inUse = await store.get(KEY_IN_USE);
  if (!inUse || (await new Keyring(source).find(keyIdOf(inUse)))) return;
  const problem = `The key in ${source.name} is not the one that the hosts on this store use.`;
  const remedy =
    "Give every replica the same key. If it is lost for good, run " +
    "`holdfast secrets rotate --forget-unreadable`, and enter the secrets again.";
  throw new HoldfastError("SECRET_KEY_WRONG", problem, { remedy });
}

/** For a store that hosts share: the first one's key becomes the store's, until it is rotated. */
export async function claimKey(store: Store, source: KeySource): Promise<void> {
  const { id: keyId } = await new Keyring(source).first();
  const absent = { key: KEY_IN_USE, version: null };
  await store.commit([absent], [{ type: "put", key: KEY_IN_USE, value: { keyId } }]);
  await assertKeyFits(store, source);
}
