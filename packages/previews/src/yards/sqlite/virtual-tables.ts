import { foldName } from "../../fork/names.js";
import type { ForkSettings } from "../../fork/types.js";
import { isFullText, type SchemaObject, type VirtualTable } from "./catalog.js";
import { notCarried } from "./errors.js";
import { isInTrigger, refillsOf } from "./refill.js";
import { inFork, quote } from "./sql.js";

export interface PlannedObjects {
  readonly objects: readonly SchemaObject[];
  readonly warnings: readonly string[];
}

/** Decides how each virtual table gets its rows (PV-44), and refuses one that cannot. */
export function planVirtualTables(
  catalog: readonly SchemaObject[],
  settings: ForkSettings,
): PlannedObjects {
  const warnings: string[] = [];
  const objects = catalog.map((object): SchemaObject => {
    const { name, virtual } = object;
    if (!virtual || virtual.content === "none") return object;
    if (virtual.content === "external") {
      return {
        ...object,
        refills: [`INSERT INTO ${inFork(name)} (${quote(name)}) VALUES ('rebuild')`],
      };
    }
    if (isSettled(name, virtual, settings)) return object;

    const refills = isFullText(virtual) ? refillsOf(name, catalog) : [];
    if (refills.length > 0) return { ...object, refills };
    if (virtual.content === "lost") {
      throw notCarried(
        `full-text index "${name}"`,
        "it is contentless, and no plain insert trigger shows how to rebuild it",
        'List it under "exclude" to have it empty in the fork.',
      );
    }
    if (isInTrigger(name, catalog)) {
      warnings.push(
        `Triggers fill "${name}", but it is sampled by itself. ` +
          `To make it follow its table, tie its rowid to that table under "references".`,
      );
    }
    return object;
  });
  return { objects, warnings };
}

/** Whether the Yard's settings say what is to become of it. */
function isSettled(name: string, { content }: VirtualTable, settings: ForkSettings): boolean {
  const { exclude = [], keepAll = [], references = [] } = settings;
  const asTable = [...keepAll, ...references.map(({ table }) => table)];
  const spellings = [name, `main.${name}`].map(foldName);
  const named = content === "lost" ? exclude : [...exclude, ...asTable];
  return named.some((other) => spellings.includes(foldName(other)));
}
