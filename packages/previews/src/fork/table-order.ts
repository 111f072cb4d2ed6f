import type { Table } from "./schema.js";

interface Visit {
  readonly table: Table;
  readonly number: number;
  /** The earliest unfinished visit that this one leads back to. */
  earliest: number;
  nextKey: number;
  grouped: boolean;
}

/**
 * Groups the tables that share a cycle of foreign keys, parents' groups first.
 * This is Tarjan's algorithm on a stack of its own, so no schema is too deep.
 */
export function cycleGroups(tables: readonly Table[]): Table[][] {
  const byName = new Map(tables.map((table) => [table.name, table]));
  const visits = new Map<Table, Visit>();
  const path: Visit[] = [];
  const ungrouped: Visit[] = [];
  const groups: Table[][] = [];

  function enter(table: Table): void {
    const visit = { table, number: visits.size, earliest: visits.size, nextKey: 0, grouped: false };
    visits.set(table, visit);
    path.push(visit);
    ungrouped.push(visit);
  }

  function leave(visit: Visit): void {
    path.pop();
    const child = path.at(-1);
    if (child) child.earliest = Math.min(child.earliest, visit.earliest);
    if (visit.earliest < visit.number) return;
    const group = ungrouped.splice(ungrouped.lastIndexOf(visit));
    for (const member of group) member.grouped = true;
    groups.push(group.map((member) => member.table).reverse());
  }

  for (const root of tables) {
    if (!visits.has(root)) enter(root);
    for (let visit = path.at(-1); visit; visit = path.at(-1)) {
      const key = visit.table.foreignKeys[visit.nextKey++];
      if (!key) {
        leave(visit);
        continue;
      }
      const parent = byName.get(key.parent);
      if (!parent) continue;
      const seen = visits.get(parent);
      if (!seen) enter(parent);
      else if (!seen.grouped) visit.earliest = Math.min(visit.earliest, seen.number);
    }
  }
  return groups;
}
