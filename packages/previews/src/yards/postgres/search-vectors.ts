import type { Catalog, SourceTable } from "./catalog.js";
import { isSearchVector } from "./columns.js";
import { literal, quote, type Session } from "./session.js";

interface TriggerRow {
  relation: number;
  /** The second argument names a column, not a text search configuration. */
  configIsColumn: boolean;
  /** Each ends with a zero byte. */
  arguments: Buffer;
}

const BUILT_IN_TRIGGERS = `
  SELECT coalesce(pg_partition_root(tgrelid)::oid, tgrelid) AS relation,
    tgfoid = 'tsvector_update_trigger_column'::regproc AS "configIsColumn", tgargs AS arguments
  FROM pg_trigger
  WHERE tgfoid IN ('tsvector_update_trigger'::regproc, 'tsvector_update_trigger_column'::regproc)`;

/**
 * Stored `tsvector` columns are loaded empty (PV-44). Those that PostgreSQL's own triggers keep
 * get a statement that fills them again; a trigger of the user's must not fire, so its are named.
 */
export async function planSearchVectors(
  source: Session,
  catalog: Catalog,
): Promise<{ statements: Map<string, string[]>; warnings: string[] }> {
  const triggers = await source.query<TriggerRow>("read the source's triggers", BUILT_IN_TRIGGERS);
  const statements = new Map<string, string[]>();
  const warnings: string[] = [];
  for (const table of catalog.tables.values()) {
    const refills: string[] = [];
    statements.set(table.table.name, refills);
    for (const column of table.columns.values()) {
      if (!isSearchVector(column) || column.generated) continue;
      const statement = refill(table, column.name, triggers);
      if (statement) refills.push(statement);
      else {
        warnings.push(
          `The search column "${table.table.name}.${column.name}" is empty in the fork, since it ` +
            "may hold redacted words. If a trigger keeps it, updating the rows fills it again.",
        );
      }
    }
  }
  return { statements, warnings };
}

function refill(table: SourceTable, column: string, triggers: TriggerRow[]): string | undefined {
  for (const trigger of triggers.filter(({ relation }) => relation === table.relation.oid)) {
    const [target, config = "", ...texts] = trigger.arguments.toString().split("\0").slice(0, -1);
    if (target !== column) continue;
    const using = trigger.configIsColumn ? quote(config) : `${literal(config)}::regconfig`;
    const text = `concat_ws(' ', ${texts.map(quote).join(", ")})`;
    return `UPDATE ${table.from} SET ${quote(column)} = to_tsvector(${using}, ${text})`;
  }
  return undefined;
}
