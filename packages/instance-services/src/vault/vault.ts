import {
  HoldfastError,
  isHoldfastError,
  type Json,
  type Log,
  messageOf,
  type Store,
  type StoreCheck,
  type StoredRecord,
  type StoreWrite,
  type Vault,
} from "@holdfast/registry-core";
import type { SecretKey } from "./cipher.js";
import { Keyring, type KeySource, keySourceOf } from "./keyring.js";
import {
  idOf,
  KEY_IN_USE,
  keyIdOf,
  LAST_SEAL,
  PURGED,
  purgeIfDue,
  SECRETS,
  storedSecrets,
} from "./records.js";

export interface VaultOptions {
  store: Store;
  /** 64 hex digits, or where to find them. Nothing is read before the first secret is. */
  key: string | KeySource;
  /** Hears of a purge that failed. */
  log?: Log | undefined;
}

export interface VaultReport {
  /** How many records of secrets are stored. */
  stored: number;
  unreadable: { id: string; code: string; message: string }[];
}

export interface StoreVault extends Vault {
  /** Tries to open every secret, and changes nothing. */
  check(): Promise<VaultReport>;
  /** Makes up for a purge that was cut off. It never rejects. */
  purgeIfDue(): Promise<void>;
}

/** A key to seal with, and what a commit needs so that it fails if the key has been changed. */
interface Fenced {
  key: SecretKey;
  checks: StoreCheck[];
  writes: StoreWrite[];
}

export function createVault({ store, key: source, log }: VaultOptions): StoreVault {
  const keyring = new Keyring(keySourceOf(source));

  async function open(record: StoredRecord): Promise<Json> {
    const keyId = keyIdOf(record);
    const key = await keyring.find(keyId);
    const value = key?.open(idOf(record), record.value);
    if (value !== undefined) return value;
    if (key) throw unreadable(record);

    // A rotation may have ended since the caller read the record.
    const [latest, inUse] = await store.getMany([record.key, KEY_IN_USE]);
    if (latest && latest.version !== record.version) return open(latest);
    throw keyId !== undefined && keyId === keyIdOf(inUse) ? keyring.mismatch() : unreadable(record);
  }

  async function fencedKey(): Promise<Fenced> {
    const [inUse, lastSeal] = await store.getMany([KEY_IN_USE, LAST_SEAL]);
    const checks: StoreCheck[] = [{ key: KEY_IN_USE, version: inUse?.version ?? null }];
    const writes: StoreWrite[] = [{ type: "put", key: LAST_SEAL, value: null }];
    const known = inUse && (await keyring.find(keyIdOf(inUse)));
    if (known) return { key: known, checks, writes };

    if ((await store.count({ prefix: SECRETS })) > 0) {
      if ((await store.get(KEY_IN_USE))?.version !== inUse?.version) return fencedKey();
      throw keyring.mismatch();
    }
    const key = await keyring.first();
    checks.push({ key: LAST_SEAL, version: lastSeal?.version ?? null });
    writes.push({ type: "put", key: KEY_IN_USE, value: { keyId: key.id } });
    return { key, checks, writes };
  }

  const commitSealed: Vault["commit"] = async (checks, writes) => {
    if (writes.every((write) => write.type !== "seal")) return store.commit(checks, writes);
    for (;;) {
      const fenced = await fencedKey();
      const sealed = writes.map((write): StoreWrite => {
        if (write.type !== "seal") return write;
        const value = fenced.key.seal(write.id, write.value);
        return { type: "put", key: SECRETS + write.id, value };
      });
      const allChecks = [...checks, ...fenced.checks];
      const result = await store.commit(allChecks, [...sealed, ...fenced.writes]);
      if (result.ok || !fenced.checks.some(({ key }) => key === result.conflict)) return result;
    }
  };

  function purge(): Promise<void> {
    return purgeIfDue(store).catch((error: unknown) => {
      const problem = `Replaced secrets may remain in the store's files: ${messageOf(error)}`;
      log?.("warn", `${problem} The next start tries again.`);
    });
  }

  return {
    keyOf: (id) => SECRETS + id,
    open,
    async commit(checks, writes, options) {
      if (!options?.purge) return commitSealed(checks, writes);
      const due: StoreWrite = { type: "put", key: PURGED, value: false };
      const result = await commitSealed(checks, [...writes, due]);
      if (result.ok) await purge();
      return result;
    },
    async check() {
      const report: VaultReport = { stored: 0, unreadable: [] };
      for await (const record of storedSecrets(store)) {
        report.stored++;
        await open(record).catch((error: unknown) => {
          if (!isHoldfastError(error)) throw error;
          report.unreadable.push({ id: idOf(record), code: error.code, message: error.message });
        });
      }
      return report;
    },
    purgeIfDue: purge,
  };
}

function unreadable(record: StoredRecord): HoldfastError {
  const problem = `The stored secrets of "${idOf(record)}" are damaged, or their key was given up.`;
  return new HoldfastError("SECRET_UNREADABLE", problem, { remedy: "Enter them again." });
}
