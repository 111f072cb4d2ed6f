import type { Json } from "../json.js";
import { definePort, type Port } from "./port.js";
import type { CommitResult, StoreCheck, StoredRecord, StoreWrite } from "./store.js";

/** Encrypts `value`, and stores it at `keyOf(id)`. It decrypts under that id only. */
export interface SealWrite {
  type: "seal";
  id: string;
  value: Json;
}

/**
 * Encrypted records in the store. Changing the deployment key rewrites them and so changes their
 * versions: keep a version of your own in a record of your own, and write both in one commit.
 */
export interface Vault {
  /** Where the secret of `id` is stored, to read it along with other records or to delete it. */
  keyOf(id: string): string;
  /** Rejects with `SECRET_KEY_MISSING`, `SECRET_KEY_WRONG` or `SECRET_UNREADABLE`. */
  open(record: StoredRecord): Promise<Json>;
  /** The store's `commit`. With a seal, it rejects unless the key is that of the other secrets. */
  commit(
    checks: readonly StoreCheck[],
    writes: readonly (StoreWrite | SealWrite)[],
    options?: {
      /** What these writes replace must not stay in the store's files. It is slow. */
      purge?: boolean | undefined;
    },
  ): Promise<CommitResult>;
}

export const vaultPort: Port<Vault> = definePort("vault");
