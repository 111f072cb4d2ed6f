import { type Store, type StoredRecord, valueAt } from "@holdfast/registry-core";
import { scan } from "@holdfast/registry-core/store-scan";

export const SECRETS = "vault/secrets/";
/** Has the id of the key in use. Every seal checks its version, and a rotation changes it. */
export const KEY_IN_USE = "vault/key";
/** Every seal writes it, so that whoever changes the key can check that none came in between. */
export const LAST_SEAL = "vault/last-seal";
/** `false` while the store's files may still hold something that they should not. */
export const PURGED = "vault/purged";

export function idOf({ key }: StoredRecord): string {
  return key.slice(SECRETS.length);
}

/** Of a secret, or of the record at `KEY_IN_USE`. */
export function keyIdOf(record: StoredRecord | undefined): unknown {
  return valueAt(record?.value, "keyId");
}

export function storedSecrets(store: Store): AsyncGenerator<StoredRecord> {
  return scan(store, { prefix: SECRETS });
}

/** The note that a purge is due is stored, so one that a crash cut off is made up for. */
export async function purgeIfDue(store: Store): Promise<void> {
  const note = await store.get(PURGED);
  if (note?.value !== false) return;
  await store.purge?.();
  const check = { key: PURGED, version: note.version };
  await store.commit([check], [{ type: "put", key: PURGED, value: true }]);
}
