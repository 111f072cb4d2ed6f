import { HoldfastError } from "@holdfast/registry-core";
import { nearestName } from "../names.js";
import type { Column, Schema, Table } from "../schema.js";
import { type Fields, qualifiedNames, spellingsOf } from "./fields.js";
import { inColumn, Obstacle } from "./errors.js";
import { type Family, familiesOf } from "./families.js";

export interface ColumnPlan {
  readonly table: Table;
  readonly column: Column;
  /** `table.column` */
  readonly label: string;
  readonly family: Family;
  /** `search`: it stays, but for copies of redacted values and redacted members of its JSON. */
  readonly action: "null" | "handle" | "search";
  /** Set while gathering. */
  hasRedactedMembers: boolean;
}

/** Decides from the schema alone what becomes of each column (PV-38). */
export function planColumns(
  schema: Schema,
  fields: Fields,
  derivedKeys: readonly string[],
): ColumnPlan[] {
  const families = familiesOf(schema);
  const places = schema.tables.flatMap((table) =>
    table.columns.map((column) => ({
      table,
      column,
      label: `${table.name}.${column.name}`,
      family: families.get(column)!,
      isNamed: fields.matchesColumn(table, column.name),
    })),
  );

  const handled = new Set<Family>();
  for (const { column, family, isNamed } of places) {
    if (isNamed && (family.isKey || !column.nullable)) handled.add(family);
  }
  for (const entry of derivedKeys) {
    const spellings = spellingsOf(entry);
    const found = places.filter(({ table, column }) =>
      qualifiedNames(table, column.name).some((name) => spellings.includes(name)),
    );
    if (found.length === 0) throw unknownDerivedKey(entry, places);
    for (const { family } of found) handled.add(family);
  }

  return places.map(({ isNamed, ...place }) => {
    const unlessHandled = isNamed ? "null" : "search";
    const action = handled.has(place.family) ? "handle" : unlessHandled;
    if (action === "handle" && !place.column.generated && !place.family.shape) {
      throw inColumn(place.label, noHandleFits(place.table, place.column, place.family));
    }
    return { ...place, action, hasRedactedMembers: false };
  });
}

function unknownDerivedKey(entry: string, places: readonly { label: string }[]): HoldfastError {
  const nearest = nearestName(
    entry,
    places.map(({ label }) => label),
  );
  return new HoldfastError("INVALID_INPUT", `"${entry}" in derivedKeys matches no column.`, {
    field: "derivedKeys",
    remedy: nearest ? `Did you mean "${nearest}"?` : "Write it as table.column.",
  });
}

function noHandleFits(table: Table, column: Column, family: Family): Obstacle {
  const key = [...table.uniqueKeys, ...table.foreignKeys].find(({ columns }) =>
    columns.includes(column.name),
  );
  const ownKey = key ? `part of the key "${key.name}"` : "part of a key";
  const types = [...new Set(family.columns.map(({ type }) => type))].join(" and ");
  return new Obstacle(
    `it is ${family.isKey ? ownKey : "NOT NULL"}, so it needs a handle, and none fits ${types}`,
    "Let the column be null, or leave it out of redact and exclude its table.",
  );
}
