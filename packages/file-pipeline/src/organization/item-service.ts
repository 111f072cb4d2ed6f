import type { Jobs, Store } from "@holdfast/registry-core";
import { type ItemKind, keys } from "../catalog/keys.js";
import type { ItemService } from "../types/service.js";
import type { ItemView } from "../types/wire.js";
import { type Item, Items } from "./items.js";

export function itemService(store: Store, jobs: Jobs, kind: ItemKind): ItemService {
  const of = (ownerId: string | null): Items => new Items(store, ownerId, kind);

  // Counting an index spares uploads with one tag from contending for a counter.
  async function view(ownerId: string | null, item: Item): Promise<ItemView> {
    return { ...item, fileCount: await store.count({ prefix: keys.entries(ownerId, item.id) }) };
  }

  return {
    async list(ownerId, query) {
      const { items, total } = await of(ownerId).list(query);
      return { items: await Promise.all(items.map((item) => view(ownerId, item))), total };
    },
    create: async (ownerId, text) => view(ownerId, await of(ownerId).ensure(text)),
    rename: async (ownerId, id, text) => view(ownerId, await of(ownerId).rename(id, text)),
    delete: async (ownerId, id) => of(ownerId).delete(id, jobs),
  };
}
