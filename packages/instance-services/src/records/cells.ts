import { isDeepStrictEqual } from "node:util";
import {
  copyJson,
  type Store,
  type StoreCheck,
  type StoredRecord,
  type Vault,
} from "@holdfast/registry-core";
import type { Config, Versioned } from "../types/services.js";
import { INSTANCES, type Owner, SECRET_VERSIONS, STATES, type StoredInstance } from "./format.js";

export type Write = Parameters<Vault["commit"]>[1][number];

export interface Reading {
  version: number;
  /** A commit with these fails if anything has changed since the reading. */
  checks: StoreCheck[];
  open(): Promise<Config>;
}

/** One versioned object of an owner: its state, or its secrets. */
export interface Cell {
  /** Gives `undefined` if the owner is a stored instance that has been deleted. */
  read(): Promise<Reading | undefined>;
  writes(next: Versioned): Write[];
}

export interface Storage {
  readonly store: Store;
  readonly vault: Vault;
}

export function stateCell({ store }: Storage, owner: Owner): Cell {
  const key = STATES + owner.id;
  return {
    read: () =>
      readCell(store, owner, [key], async ([record]) =>
        record ? ((record.value as Config).value as Config) : {},
      ),
    writes: ({ value, version }) => [{ type: "put", key, value: { version, value } }],
  };
}

export function secretsCell({ store, vault }: Storage, owner: Owner): Cell {
  const { id, declared } = owner;
  const key = SECRET_VERSIONS + id;

  async function open([, sealed]: (StoredRecord | undefined)[]): Promise<Config> {
    if (!sealed) return copyJson(declared ?? {});
    const secrets = (await vault.open(sealed)) as Config;
    return declared ? overDeclared(secrets, declared) : secrets;
  }

  function writes({ value, version }: Versioned): Write[] {
    const counter: Write = { type: "put", key, value: { version } };
    // With nothing to seal, a host needs no key.
    if (isDeepStrictEqual(value, declared ?? {})) {
      return [counter, { type: "delete", key: vault.keyOf(id) }];
    }
    return [counter, { type: "seal", id, value: declared ? { value, declared } : value }];
  }

  return { read: () => readCell(store, owner, [key, vault.keyOf(id)], open), writes };
}

/** What removes all of a stored instance. */
export function deletionOf({ vault }: Storage, id: string): Write[] {
  const keys = [INSTANCES + id, STATES + id, SECRET_VERSIONS + id, vault.keyOf(id)];
  return keys.map((key) => ({ type: "delete", key }));
}

/** The first of `keys` has the version. */
async function readCell(
  store: Store,
  owner: Owner,
  keys: [string, ...string[]],
  open: (records: (StoredRecord | undefined)[]) => Promise<Config>,
): Promise<Reading | undefined> {
  const records = await store.getMany(owner.uid ? [...keys, INSTANCES + owner.id] : keys);
  const [counted] = records;
  const checks: StoreCheck[] = [{ key: keys[0], version: counted?.version ?? null }];
  if (owner.uid) {
    const instance = records[keys.length];
    if (!instance || (instance.value as StoredInstance).uid !== owner.uid) return undefined;
    checks.push({ key: instance.key, version: instance.version });
  }
  const version = counted ? (counted.value as { version: number }).version : 1;
  return { version, checks, open: () => open(records) };
}

/** What the plugin stored stands until the operator declares something else. */
function overDeclared(envelope: Config, declared: Config): Config {
  const { value, declared: earlier } = envelope as { value: Config; declared: Config };
  if (isDeepStrictEqual(earlier, declared)) return value;
  const own = Object.entries(value).filter(([name]) => !Object.hasOwn(earlier, name));
  return { ...Object.fromEntries(own), ...copyJson(declared) };
}
