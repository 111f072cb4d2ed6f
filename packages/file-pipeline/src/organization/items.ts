import { randomUUID } from "node:crypto";
import {
  HoldfastError,
  isPlainObject,
  type Jobs,
  type Store,
  type StoredRecord,
} from "@holdfast/registry-core";
import { scan } from "@holdfast/registry-core/store-scan";
import { invalidInput, notFound, pageLimit } from "../catalog/errors.js";
import { isId, type ItemKind, keys, QUEUES } from "../catalog/keys.js";
import { absent, erase, put, unchanged, valueOf } from "../catalog/records.js";
import type { NamedItem } from "../types/wire.js";
import { cleanDescription, cleanName, foldName } from "./names.js";

const SCAN_PAGE = 500;

/** Stored twice: by its id, and by its folded name. */
export interface Item extends NamedItem {
  description: string;
}

interface ItemText {
  name: string;
  description?: string | undefined;
}

export function guestsHaveNoItems(): HoldfastError {
  return new HoldfastError("FORBIDDEN", "A guest's file cannot have tags or collections.");
}

/** One owner's tags, or their collections. */
export class Items {
  readonly #store: Store;
  readonly #ownerId: string;
  readonly #kind: ItemKind;

  constructor(store: Store, ownerId: string | null, kind: ItemKind) {
    if (ownerId === null) throw guestsHaveNoItems();
    this.#store = store;
    this.#ownerId = ownerId;
    this.#kind = kind;
  }

  async list(query: unknown = {}): Promise<{ items: Item[]; total: number }> {
    const { needle, limit, offset } = readQuery(query);
    const prefix = keys.names(this.#ownerId, this.#kind);
    const items: Item[] = [];
    let total = 0;
    for await (const record of scan(this.#store, { prefix, limit: SCAN_PAGE })) {
      if (!record.key.includes(needle, prefix.length)) continue;
      if (total++ >= offset && items.length < limit) items.push(valueOf(record));
    }
    return { items, total };
  }

  async ensure({ name, description = "" }: ItemText): Promise<Item> {
    const item = {
      id: randomUUID(),
      name: cleanName(this.#kind, name),
      description: cleanDescription(description),
    };
    const nameKey = this.#nameKey(item);
    for (;;) {
      const found = await this.#store.get(nameKey);
      if (found) return valueOf(found);
      const writes = [put(nameKey, item), put(this.#key(item.id), item)];
      if ((await this.#store.commit([absent(nameKey)], writes)).ok) return item;
    }
  }

  async rename(id: string, text: ItemText): Promise<Item> {
    const name = cleanName(this.#kind, text.name);
    for (;;) {
      const record = await this.require(id);
      const old = valueOf<Item>(record);
      const item = { id, name, description: cleanDescription(text.description ?? old.description) };
      const [oldKey, newKey] = [this.#nameKey(old), this.#nameKey(item)];
      const moves = oldKey !== newKey;
      const result = await this.#store.commit(
        [unchanged(record), ...(moves ? [absent(newKey)] : [])],
        [put(record.key, item), put(newKey, item), ...(moves ? [erase(oldKey)] : [])],
      );
      if (result.ok) return item;
      if (result.conflict !== newKey) continue;
      const problem = `There is a ${this.#kind} named "${name}" already.`;
      throw new HoldfastError("CONFLICT", problem, { field: "name" });
    }
  }

  /** Files drop the id when they are read, and a job clears the item's index. */
  async delete(id: string, jobs: Jobs): Promise<void> {
    for (;;) {
      const record = await this.require(id);
      const job = { id, payload: { prefix: keys.entries(this.#ownerId, id) } };
      const writes = [
        erase(record.key),
        erase(this.#nameKey(valueOf(record))),
        ...jobs.writesFor(QUEUES.unindex, job),
      ];
      if ((await this.#store.commit([unchanged(record)], writes)).ok) return;
    }
  }

  async require(id: string): Promise<StoredRecord> {
    const [record] = await this.existing([id]);
    if (!record) throw notFound(this.#kind);
    return record;
  }

  /** The records of those ids that are this owner's, in their order. */
  async existing(ids: readonly string[]): Promise<StoredRecord[]> {
    const records = await this.#store.getMany(ids.filter(isId).map((id) => this.#key(id)));
    return records.filter((record) => record !== undefined);
  }

  #key(id: string): string {
    return keys.item(this.#ownerId, this.#kind, id);
  }

  #nameKey({ name }: Item): string {
    return keys.names(this.#ownerId, this.#kind) + foldName(name);
  }
}

function readQuery(query: unknown): { needle: string; limit: number; offset: number } {
  if (!isPlainObject(query)) throw invalidInput("query", "The query must be an object.");
  const { q = "", limit, offset = 0 } = query;
  if (typeof q !== "string") throw invalidInput("q", "q must be a string.");
  if (typeof offset !== "number" || !Number.isSafeInteger(offset) || offset < 0) {
    throw invalidInput("offset", "The offset must be a whole number, 0 or more.");
  }
  return { needle: foldName(q), limit: pageLimit(limit), offset };
}

/** Empties the index of an item that has been deleted. */
export async function clearIndex(store: Store, prefix: string, signal: AbortSignal): Promise<void> {
  for (;;) {
    signal.throwIfAborted();
    const { records } = await store.list({ prefix, limit: SCAN_PAGE });
    if (records.length === 0) return;
    const writes = records.map(({ key }) => erase(key));
    await store.commit([], writes);
  }
}
