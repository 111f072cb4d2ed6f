import { HoldfastError } from "@holdfast/registry-core";
import type { ForeignKey, Schema } from "../../fork/schema.js";
import type { Catalog, SourceTable } from "./catalog.js";
import { linkExpressions } from "./keys.js";
import type { Session } from "./session.js";

/** PostgreSQL checks valid keys as it adds them, which leaves `references` and NOT VALID ones. */
export async function checkLinks(fork: Session, catalog: Catalog, schema: Schema): Promise<void> {
  for (const table of schema.tables) {
    const child = catalog.tables.get(table.name)!;
    for (const foreignKey of table.foreignKeys) {
      if (!foreignKey.undeclared && child.links.get(foreignKey.name)?.validated) continue;
      await checkLink(fork, foreignKey, { child, parent: catalog.tables.get(foreignKey.parent)! });
    }
  }
}

async function checkLink(
  fork: Session,
  foreignKey: ForeignKey,
  ends: { child: SourceTable; parent: SourceTable },
): Promise<void> {
  const keysOf = (side: "child" | "parent"): string => {
    const parts = linkExpressions(foreignKey, ends, side);
    const list = parts.map((part, place) => `(${part})::text COLLATE "C" AS k${place}`);
    return `(SELECT ${list.join(", ")} FROM ${ends[side].from}) ${side}`;
  };
  const equal = foreignKey.columns.map((_, place) => `child.k${place} = parent.k${place}`);
  const subject = `foreign key "${foreignKey.name}" of table "${ends.child.table.name}"`;
  const dangling = await fork.query(
    `check ${subject}`,
    `SELECT FROM ${keysOf("child")} WHERE child IS NOT NULL
       AND NOT EXISTS (SELECT FROM ${keysOf("parent")} WHERE ${equal.join(" AND ")}) LIMIT 1`,
  );
  if (dangling.length === 0) return;
  throw new HoldfastError("CONSTRAINT_NOT_MET", `A row of the fork breaks ${subject}.`);
}
