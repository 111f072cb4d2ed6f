import type { Plan, PlannedTable } from "./plan.js";
import type { Redaction } from "./redaction/types.js";
import type { RowCounts, TableSample } from "./sample.js";
import type { Definition } from "./schema.js";
import type { ForkReport, TableReport } from "./types.js";

const NO_ROWS: RowCounts = { drawn: 0, added: 0, dropped: 0, kept: 0, nulled: 0 };

/** Lists the tables in the schema's order. */
export function reportOf(
  plan: Plan,
  samples: ReadonlyMap<PlannedTable, TableSample>,
  redaction: Redaction,
  definitions: readonly Definition[] = [],
): ForkReport {
  const planOf = new Map(plan.tables.map((planned) => [planned.table, planned]));
  const tables = plan.schema.tables.map((table): TableReport => {
    const planned = planOf.get(table)!;
    const key = planned.owner?.key;
    return {
      table: table.name,
      mode: planned.mode,
      ...(key && { owner: { columns: key.columns, parent: key.parent } }),
      source: table.rows,
      ...(samples.get(planned)?.counts ?? NO_ROWS),
      redactions: redaction.describe(table),
    };
  });
  const warnings = [
    ...schemaWarnings(definitions, redaction),
    ...redaction.warnings,
    ...tables.flatMap(orphanWarnings),
  ];
  return { tables, warnings };
}

/** Not a failure: the value may be an enum's label, a placeholder or just a column's name. */
function schemaWarnings(definitions: readonly Definition[], redaction: Redaction): string[] {
  const objects = definitions
    .filter(({ sql }) => redaction.holdsValue(sql))
    .map(({ type, name }) => {
      const shown = redaction.holdsValue(name) ? "(its name has one)" : `"${name}"`;
      return `${type.toLowerCase()} ${shown}`;
    });
  if (objects.length === 0) return [];
  return [`A redacted value stays in the fork, in the definition of ${objects.join(", ")}.`];
}

function orphanWarnings({ table, dropped, nulled }: TableReport): string[] {
  const rows = (count: number): string => `${count} ${count === 1 ? "row" : "rows"} of "${table}"`;
  const reason = "because a parent row is excluded, missing or dropped.";
  return [
    ...(dropped > 0 ? [`Dropped ${rows(dropped)} ${reason}`] : []),
    ...(nulled > 0 ? [`Set a reference to null in ${rows(nulled)} ${reason}`] : []),
  ];
}
