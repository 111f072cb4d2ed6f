import {
  HoldfastError,
  isHoldfastError,
  type Json,
  type Registry,
  type SealWrite,
  type StoredRecord,
  storePort,
  type StoreWrite,
  vaultPort,
} from "@holdfast/registry-core";
import { recordsById } from "../manager/stored.js";
import type { Change, SavedSettings } from "./changes.js";

const PREFIX = "plugins/settings/";

/** The saved secrets that the vault would not give. Their changes have no `value`. */
export interface Unreadable extends SavedSettings {
  error: HoldfastError;
}

interface Known {
  saved: SavedSettings;
  unreadable?: Unreadable;
  version: number;
}

/** The only place where saved settings, secrets among them, enter and leave the store. */
export class SettingsStore {
  readonly #known = new Map<string, Known>();
  readonly #ports: Pick<Registry, "findPort">;
  #read = false;

  constructor(ports: Pick<Registry, "findPort">) {
    this.#ports = ports;
  }

  ids(): string[] {
    return [...this.#known.keys()];
  }

  /** Without the changes that are unreadable. */
  get(id: string): SavedSettings | undefined {
    return this.#known.get(id)?.saved;
  }

  unreadable(id: string): Unreadable | undefined {
    return this.#known.get(id)?.unreadable;
  }

  async readOnce(): Promise<void> {
    const store = this.#ports.findPort(storePort);
    if (this.#read || !store) return;
    for (const [id] of await recordsById(store, PREFIX)) await this.refresh(id);
    this.#read = true;
  }

  /** The plugins whose settings another host has saved or reset since they were read. */
  async changedIds(): Promise<string[]> {
    const store = this.#ports.findPort(storePort);
    const stored = new Map(store ? await recordsById(store, PREFIX) : []);
    const ids = new Set([...stored.keys(), ...this.#known.keys()]);
    return [...ids].filter((id) => stored.get(id)?.version !== this.#known.get(id)?.version);
  }

  /** Takes in what another host on the same store has saved. */
  async refresh(id: string): Promise<void> {
    const store = this.#ports.findPort(storePort);
    if (!store) return;
    const secretsKey = this.#ports.findPort(vaultPort)?.keyOf(vaultId(id));
    const [record, secrets] = await store.getMany([
      PREFIX + id,
      ...(secretsKey ? [secretsKey] : []),
    ]);
    if (record) this.#known.set(id, await this.#open(record, secrets));
    else this.#known.delete(id);
  }

  /** Gives `false`, and writes nothing, if the record has changed since it was last read. */
  async write(id: string, saved: SavedSettings, { purge = false } = {}): Promise<boolean> {
    const key = PREFIX + id;
    const isEmpty = saved.changes.length === 0;
    const value = { ...saved, changes: saved.changes.map(withoutSecret) } as unknown as Json;
    const write: StoreWrite = isEmpty ? { type: "delete", key } : { type: "put", key, value };
    const checks = [{ key, version: this.#known.get(id)?.version ?? null }];

    const store = this.#ports.findPort(storePort);
    const vault = store && this.#ports.findPort(vaultPort);
    const result = vault
      ? await vault.commit(checks, [write, secretsWrite(id, saved, vault.keyOf(vaultId(id)))], {
          purge,
        })
      : await store?.commit(checks, [write]);
    if (result && !result.ok) return false;
    if (isEmpty) this.#known.delete(id);
    else this.#known.set(id, { saved, version: result?.version ?? 0 });
    return true;
  }

  async #open({ value, version }: StoredRecord, secrets: StoredRecord | undefined): Promise<Known> {
    const { salt, changes } = value as unknown as SavedSettings;
    const sealed = changes.filter((change) => change.sealed);
    if (sealed.length === 0) return { saved: { salt, changes }, version };
    const plain = changes.filter((change) => !change.sealed);
    try {
      const values = await this.#secretValues(secrets);
      const withValue = (change: Change): Change =>
        change.sealed ? { ...change, value: values[sealed.indexOf(change)] } : change;
      return { saved: { salt, changes: changes.map(withValue) }, version };
    } catch (error) {
      if (!isHoldfastError(error) || !error.code.startsWith("SECRET_")) throw error;
      const unreadable = { salt, changes: sealed, error };
      return { saved: { salt, changes: plain }, unreadable, version };
    }
  }

  async #secretValues(secrets: StoredRecord | undefined): Promise<Json[]> {
    const vault = this.#ports.findPort(vaultPort);
    if (!vault) {
      const remedy = "Provide the vault port, with the key that they were saved under.";
      throw new HoldfastError("SECRET_KEY_MISSING", "This host has no vault.", { remedy });
    }
    if (secrets) return (await vault.open(secrets)) as Json[];
    const remedy = "Enter them again.";
    throw new HoldfastError("SECRET_UNREADABLE", "The store no longer has them.", { remedy });
  }
}

function vaultId(pluginId: string): string {
  return `plugins/${pluginId}`;
}

function withoutSecret(change: Change): Change {
  const { value: _, ...rest } = change;
  return change.sealed ? rest : change;
}

/** The vault has the values of the sealed changes, in their order. */
function secretsWrite(id: string, saved: SavedSettings, key: string): StoreWrite | SealWrite {
  const value = saved.changes.filter(({ sealed }) => sealed).map((change) => change.value as Json);
  return value.length > 0 ? { type: "seal", id: vaultId(id), value } : { type: "delete", key };
}
