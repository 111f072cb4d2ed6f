import { isPlainObject, type Store, type StoreCheck } from "@holdfast/registry-core";
import { invalidInput } from "../catalog/errors.js";
import { type ItemLists, unchanged, valueOf } from "../catalog/records.js";
import type { NamedItem } from "../types/wire.js";
import { guestsHaveNoItems, type Item, Items } from "./items.js";

const MOST_IDS = 100;

const LISTS = [
  { field: "tagIds", named: "tags", kind: "tag" },
  { field: "collectionIds", named: "collections", kind: "collection" },
] as const;

export interface NamedLists {
  tags: NamedItem[];
  collections: NamedItem[];
}

/** Checks the lists that a plugin or a client asks for, and gives them sorted and distinct. */
export async function checkLists(
  store: Store,
  ownerId: string | null,
  asked: unknown,
): Promise<Partial<ItemLists>> {
  const known = (key: string): boolean => LISTS.some(({ field }) => field === key);
  if (!isPlainObject(asked) || !Object.keys(asked).every(known)) {
    throw invalidInput("organization", "organization may have only tagIds and collectionIds.");
  }
  const lists: Partial<ItemLists> = {};
  for (const { field, kind } of LISTS) {
    if (asked[field] === undefined) continue;
    const ids = distinctIds(field, asked[field]);
    lists[field] = ids;
    if (ids.length === 0) continue;
    if (ownerId === null) throw guestsHaveNoItems();
    const found = await new Items(store, ownerId, kind).existing(ids);
    if (found.length < ids.length) {
      throw invalidInput(field, `${field} has an id that is no ${kind} of the file's owner.`);
    }
  }
  return lists;
}

function distinctIds(field: string, list: unknown): string[] {
  const ids = Array.isArray(list) ? [...new Set<unknown>(list)] : undefined;
  if (ids && ids.length <= MOST_IDS && ids.every((id) => typeof id === "string")) {
    return ids.toSorted();
  }
  throw invalidInput(field, `${field} must be a list of at most ${MOST_IDS} ids.`);
}

export interface LiveLists {
  ids: ItemLists;
  named: NamedLists;
  /** Hold while the items last, so that nothing is added to a deleted one's index. */
  checks: StoreCheck[];
}

/** The lists without the items that have been deleted. */
export async function liveLists(
  store: Store,
  ownerId: string | null,
  lists: Partial<ItemLists>,
): Promise<LiveLists> {
  const live: LiveLists = {
    ids: { tagIds: [], collectionIds: [] },
    named: { tags: [], collections: [] },
    checks: [],
  };
  for (const { field, named, kind } of LISTS) {
    const ids = lists[field] ?? [];
    if (ids.length === 0) continue;
    for (const record of await new Items(store, ownerId, kind).existing(ids)) {
      const { id, name } = valueOf<Item>(record);
      live.ids[field].push(id);
      live.named[named].push({ id, name });
      live.checks.push(unchanged(record));
    }
  }
  return live;
}
