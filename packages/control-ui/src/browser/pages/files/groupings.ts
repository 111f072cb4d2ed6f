import type { ItemPage } from "@holdfast/file-pipeline/browser";
import { app } from "../../app.js";

export const FILE_EVENTS = ["files.changed"];

/** The two ways to group files, which differ only in their names. */
export const GROUPINGS = [
  { list: "tags", noun: "tag", heading: "Tags", filter: "tagId", ids: "tagIds" },
  {
    list: "collections",
    noun: "collection",
    heading: "Collections",
    filter: "collectionId",
    ids: "collectionIds",
  },
] as const;

export type Grouping = (typeof GROUPINGS)[number];

/** The first hundred by name, of those that contain `q`. */
export function listItems({ list }: Grouping, q?: string): Promise<ItemPage> {
  return app.gateway.call(`files.${list}.list`, { limit: 100, q: q || undefined });
}
