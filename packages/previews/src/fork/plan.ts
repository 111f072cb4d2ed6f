import type { ForeignKey, Schema, Table } from "./schema.js";
import { invalidSetting, resolveSettings, type ResolvedSettings } from "./settings.js";
import { cycleGroups } from "./table-order.js";
import type { ForkSettings, TablePlan } from "./types.js";

/** A smaller parent is taken for a list of codes: following it would give all or nothing. */
const SMALLEST_OWNER = 50;

export interface PlannedTable {
  readonly table: Table;
  readonly mode: TablePlan["mode"];
  /** Its foreign keys; none if it is excluded. */
  readonly links: Link[];
  /** The links of which it is the parent. */
  readonly incoming: Link[];
  readonly owner?: Link;
}

export interface Link {
  readonly key: ForeignKey;
  readonly child: PlannedTable;
  /** Absent if the parent is excluded or not in the schema. */
  readonly parent: PlannedTable | undefined;
  /** The columns to null when a row has no parent. With none, the row is dropped. */
  readonly clearable: readonly string[];
}

export interface Plan {
  /** The source's schema with the Yard's `references`. */
  readonly schema: Schema;
  /** Parents first, as far as cycles allow. */
  readonly tables: readonly PlannedTable[];
  /** The owned tables, each after its owner. */
  readonly owned: readonly PlannedTable[];
}

type Draft = { -readonly [Field in keyof PlannedTable]: PlannedTable[Field] };

/** Decides how each table is sampled, from the schema and the row counts alone. */
export function planSample(source: Schema, given: ForkSettings): Plan {
  const settings = resolveSettings(source, given);
  const groups = cycleGroups(settings.schema.tables);
  const groupOf = new Map(groups.flatMap((group) => group.map((table) => [table, group] as const)));
  const tables = groups.flat().map((table): Draft => {
    return { table, mode: modeOf(table, settings), links: [], incoming: [] };
  });
  const included = tables.filter(({ mode }) => mode !== "exclude");
  linkTables(included);

  const inCycle = (link: Link): boolean =>
    groupOf.get(link.child.table) === groupOf.get(link.parent!.table);
  for (const planned of included.filter(({ mode }) => mode === "drawn")) {
    const chosen = settings.owners.get(planned.table.name);
    const owner =
      chosen === undefined
        ? defaultOwner(planned.links.filter((link) => link.parent && !inCycle(link)))
        : planned.links.find((link) => link.key === chosen);
    if (!owner) continue;
    planned.mode = "owned";
    planned.owner = owner;
  }
  return { schema: settings.schema, tables, owned: ownersFirst(tables) };
}

function modeOf({ name }: Table, { keepAll, exclude }: ResolvedSettings): TablePlan["mode"] {
  if (exclude.has(name)) return "exclude";
  return keepAll.has(name) ? "keepAll" : "drawn";
}

function linkTables(tables: readonly PlannedTable[]): void {
  const byName = new Map(tables.map((planned) => [planned.table.name, planned]));
  const referenced = new Map(tables.map(({ table }) => [table.name, new Set<string>()]));
  for (const key of tables.flatMap(({ table }) => table.foreignKeys)) {
    for (const column of key.parentColumns) referenced.get(key.parent)?.add(column);
  }
  for (const child of tables) {
    for (const key of child.table.foreignKeys) {
      const clearable = clearableColumns(child.table, key, referenced.get(child.table.name)!);
      const link = { key, child, parent: byName.get(key.parent), clearable };
      child.links.push(link);
      link.parent?.incoming.push(link);
    }
  }
}

function clearableColumns(table: Table, key: ForeignKey, referenced: Set<string>): string[] {
  const takesNull = (name: string): boolean =>
    table.columns.some((column) => column.name === name && column.nullable && !column.generated) &&
    !table.primaryKey.includes(name) &&
    !table.uniqueKeys.some((unique) => unique.nullsClash && unique.columns.includes(name));
  const nullable = key.columns.filter(takesNull);
  if (key.matchFull) return nullable.length === key.columns.length ? nullable : [];

  // One null part is enough, so a column that other keys need, such as a tenant's id, is spared.
  const isShared = (name: string): boolean =>
    referenced.has(name) ||
    table.foreignKeys.some((other) => other !== key && other.columns.includes(name));
  const own = nullable.filter((name) => !isShared(name));
  return own.length > 0 ? own : nullable.slice(-1);
}

export const isRequired = ({ key, child }: Link): boolean =>
  child.table.columns.every((column) => !column.nullable || !key.columns.includes(column.name));

function defaultOwner(links: readonly Link[]): Link | undefined {
  const parentRows = (link: Link): number => link.parent!.table.rows;
  return (
    links
      .filter((link) => isRequired(link) && parentRows(link) >= SMALLEST_OWNER)
      // Following a table that is kept whole would copy its children whole too, unasked.
      .filter((link) => link.parent!.mode !== "keepAll")
      .sort((one, other) => parentRows(other) - parentRows(one))[0]
  );
}

function ownersFirst(tables: readonly PlannedTable[]): PlannedTable[] {
  const ordered = new Set<PlannedTable>();
  for (const start of tables) {
    const chain = new Set<PlannedTable>();
    let planned: PlannedTable | undefined = start;
    for (; planned?.owner && !ordered.has(planned); planned = planned.owner.parent) {
      if (chain.has(planned)) throw ownersInCircle([...chain], planned);
      chain.add(planned);
    }
    for (const owned of [...chain].reverse()) ordered.add(owned);
  }
  return [...ordered];
}

function ownersInCircle(chain: readonly PlannedTable[], again: PlannedTable): Error {
  const names = [...chain.slice(chain.indexOf(again)), again].map(({ table }) => table.name);
  return invalidSetting(
    "owners",
    `The links in "owners" form a circle: ${names.join(" -> ")}.`,
    "Set one of these tables to null, so that it draws its own rows.",
  );
}
