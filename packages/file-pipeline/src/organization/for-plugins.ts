import type { Store } from "@holdfast/registry-core";
import type { ItemKind } from "../catalog/keys.js";
import type { ItemLists } from "../catalog/records.js";
import type { OwnerOrganization } from "../steps/types.js";
import type { FileOrganization, OrganizationItem, OrganizationPage } from "../types/plugins.js";
import { Items } from "./items.js";
import { checkLists, liveLists } from "./lists.js";

const shown = ({ id, name }: OrganizationItem): OrganizationItem => ({ id, name });

/** Nothing that a plugin passes can name another owner. */
export function organizationOf(store: Store, ownerId: string | null): OwnerOrganization {
  const lister =
    (kind: ItemKind) =>
    async (query?: unknown): Promise<OrganizationPage> => {
      const { items, total } = await new Items(store, ownerId, kind).list(query);
      return { items: items.map(shown), total };
    };
  const ensurer =
    (kind: ItemKind) =>
    async (item?: { name: string } | null): Promise<OrganizationItem> =>
      shown(await new Items(store, ownerId, kind).ensure({ name: item?.name ?? "" }));

  return {
    service: {
      listTags: lister("tag"),
      listCollections: lister("collection"),
      ensureTag: ensurer("tag"),
      ensureCollection: ensurer("collection"),
    },
    async resolve(update) {
      const lists = await checkLists(store, ownerId, update);
      const { named } = await liveLists(store, ownerId, lists);
      return {
        ...(lists.tagIds && { tags: named.tags }),
        ...(lists.collectionIds && { collections: named.collections }),
      };
    },
  };
}

export function idsOf({ tags, collections }: Partial<FileOrganization>): Partial<ItemLists> {
  return {
    ...(tags && { tagIds: tags.map(({ id }) => id) }),
    ...(collections && { collectionIds: collections.map(({ id }) => id) }),
  };
}
