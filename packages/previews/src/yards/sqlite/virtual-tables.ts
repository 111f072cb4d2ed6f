import { foldName } from "../../fork/names.js";
import type { ForkSettings } from "../../fork/types.js";
import type { SchemaObject } from "./catalog.js";
import { notCarried } from "./errors.js";
import { foldCase, tokensOf, unquote } from "./sql.js";

/** Refuses an index that cannot be rebuilt, and warns of a copy that will not match its table. */
export function checkVirtualTables(
  objects: readonly SchemaObject[],
  { exclude = [], references = [] }: ForkSettings,
): string[] {
  const inTriggers = new Set(
    objects
      .filter(({ type }) => type === "trigger")
      .flatMap(({ sql }) => tokensOf(sql).map((token) => foldCase(unquote(token)))),
  );
  return objects.flatMap(({ name, virtual }) => {
    const spellings = [name, `main.${name}`].map(foldName);
    const isThis = (other: string): boolean => spellings.includes(foldName(other));
    if (exclude.some(isThis)) return [];
    if (virtual?.content === "lost") {
      throw notCarried(
        `full-text index "${name}"`,
        "it is contentless, so there is no text to rebuild it from",
        'List it under "exclude" to have it empty in the fork.',
      );
    }
    const isUntiedCopy =
      virtual?.content === "own" &&
      inTriggers.has(foldCase(name)) &&
      !references.some(({ table }) => isThis(table));
    if (!isUntiedCopy) return [];
    return (
      `Triggers fill "${name}", but it is sampled by itself. ` +
      `To make it follow its table, tie its rowid to that table under "references".`
    );
  });
}
