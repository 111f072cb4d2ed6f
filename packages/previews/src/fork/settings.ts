import { HoldfastError } from "@holdfast/registry-core";

import { foldName, nearestName } from "./names.js";
import type { ForeignKey, Schema, Table } from "./schema.js";
import type { ForkSettings, Reference } from "./types.js";

const MOST_NAMES_LISTED = 12;

/** A Yard's settings, with every name spelt as the schema does. */
export interface ResolvedSettings {
  /** With `references` among its foreign keys. */
  readonly schema: Schema;
  readonly keepAll: ReadonlySet<string>;
  readonly exclude: ReadonlySet<string>;
  readonly owners: ReadonlyMap<string, ForeignKey | null>;
}

export const invalidSetting = (field: string, problem: string, remedy: string): HoldfastError =>
  new HoldfastError("INVALID_INPUT", problem, { field, remedy });

export function resolveSettings(source: Schema, settings: ForkSettings): ResolvedSettings {
  const schema = withReferences(source, settings.references ?? []);
  const tablesOf = (setting: "keepAll" | "exclude"): Set<string> =>
    new Set(settings[setting]?.map((name) => findTable(schema, name, setting).name));
  const keepAll = tablesOf("keepAll");
  const exclude = tablesOf("exclude");
  const both = [...keepAll].find((name) => exclude.has(name));
  if (both !== undefined) {
    const problem = `Table "${both}" is in both "keepAll" and "exclude".`;
    throw invalidSetting("exclude", problem, "Take it out of one.");
  }

  const owners = new Map<string, ForeignKey | null>();
  for (const [name, link] of Object.entries(settings.owners ?? {})) {
    const table = findTable(schema, name, "owners");
    const key = link === null ? null : findOwnerLink(schema, table, link);
    if (key) checkOwner(schema, table, key, { keepAll, exclude });
    owners.set(table.name, key);
  }
  return { schema, keepAll, exclude, owners };
}

function withReferences(schema: Schema, references: readonly Reference[]): Schema {
  const keys = new Map(schema.tables.map((table) => [table, [...table.foreignKeys]]));
  for (const reference of references) {
    const table = findTable(schema, reference.table, "references");
    const key = keyOf(reference, table, findTable(schema, reference.parent, "references"));
    const known = keys.get(table)!;
    if (!known.some((other) => endsOf(other) === endsOf(key))) known.push(key);
  }
  return { tables: [...keys].map(([table, foreignKeys]) => ({ ...table, foreignKeys })) };
}

const endsOf = ({ columns, parent, parentColumns }: ForeignKey): string =>
  JSON.stringify([columns, parent, parentColumns]);

function keyOf(reference: Reference, table: Table, parent: Table): ForeignKey {
  const columns = findColumns(table, reference.columns, "references");
  const parentColumns = reference.parentColumns
    ? findColumns(parent, reference.parentColumns, "references")
    : parent.primaryKey;
  const name = `${table.name}(${columns.join(", ")})`;
  if (columns.length === 0 || columns.length !== parentColumns.length) {
    const target = `${parent.name}(${parentColumns.join(", ")})`;
    throw invalidSetting(
      "references",
      parentColumns.length === 0
        ? `In "references", ${name} points at "${parent.name}", which has no primary key.`
        : `In "references", ${name} and ${target} differ in their number of columns.`,
      'Give "parentColumns", one for each of "columns".',
    );
  }
  return { name, columns, parent: parent.name, parentColumns, undeclared: true };
}

function findOwnerLink(schema: Schema, table: Table, link: string | readonly string[]): ForeignKey {
  const typed = [link].flat();
  const spell = (names: readonly string[]): string => JSON.stringify(names.map(foldName).sort());
  const parentNames = ({ parent }: ForeignKey): readonly string[] => {
    const found = schema.tables.find(({ name }) => name === parent);
    return found ? namesOf(found) : [parent];
  };
  const isTyped = (name: string): boolean => spell([name]) === spell(typed);
  const matches =
    [
      table.foreignKeys.filter(({ columns }) => spell(columns) === spell(typed)),
      table.foreignKeys.filter(({ name }) => isTyped(name)),
      table.foreignKeys.filter((key) => parentNames(key).some(isTyped)),
    ].find((keys) => keys.length > 0) ?? [];
  if (matches.length === 1) return matches[0]!;

  const subject = `In "owners", "${typed.join(", ")}"`;
  const describe = (keys: readonly ForeignKey[]): string =>
    keys.map(({ columns, parent }) => `(${columns.join(", ")}) to ${parent}`).join("; ");
  if (matches.length > 1) {
    const problem = `${subject} fits several links of "${table.name}": ${describe(matches)}.`;
    throw invalidSetting("owners", problem, "Name the one you mean by its columns or constraint.");
  }
  const spellings = table.foreignKeys.flatMap((key) => [key.columns.join(", "), key.parent]);
  const nearest = nearestName(typed.join(", "), spellings);
  const choices =
    spellings.length > 0
      ? `Its links are ${describe(table.foreignKeys)}.`
      : 'It has none; add one under "references".';
  const problem = `${subject} is no foreign key of "${table.name}".`;
  throw invalidSetting("owners", problem, nearest ? `Did you mean "${nearest}"?` : choices);
}

function checkOwner(
  schema: Schema,
  table: Table,
  { parent }: ForeignKey,
  { keepAll, exclude }: Pick<ResolvedSettings, "keepAll" | "exclude">,
): void {
  if (keepAll.has(table.name) || exclude.has(table.name)) {
    const other = keepAll.has(table.name) ? "keepAll" : "exclude";
    const problem = `Table "${table.name}" is in both "owners" and "${other}".`;
    throw invalidSetting("owners", problem, "Take it out of one.");
  }
  if (exclude.has(parent) || !schema.tables.some(({ name }) => name === parent)) {
    const problem = `In "owners", "${table.name}" follows "${parent}", which is excluded or missing.`;
    throw invalidSetting("owners", problem, "Choose another link, or null.");
  }
}

const namesOf = (table: Table): string[] => [table.name, ...(table.aliases ?? [])];

function findTable(schema: Schema, name: string, setting: string): Table {
  return findNamed(schema.tables, namesOf, name, setting, "table");
}

function findColumns(table: Table, names: readonly string[], setting: string): string[] {
  const what = `column of "${table.name}"`;
  return names.map(
    (name) => findNamed(table.columns, (column) => [column.name], name, setting, what).name,
  );
}

/** The exact spelling wins, since a database may have both `Users` and `users`. */
function findNamed<Item extends { readonly name: string }>(
  items: readonly Item[],
  spellingsOf: (item: Item) => readonly string[],
  name: string,
  setting: string,
  what: string,
): Item {
  const exact = items.find((item) => spellingsOf(item).includes(name));
  if (exact) return exact;
  const matches = items.filter((item) => spellingsOf(item).map(foldName).includes(foldName(name)));
  if (matches.length === 1) return matches[0]!;

  const subject = `In "${setting}", "${name}"`;
  if (matches.length > 1) {
    const problem = `${subject} could be ${matches.map((item) => `"${item.name}"`).join(" or ")}.`;
    throw invalidSetting(setting, problem, "Use its exact letter case.");
  }
  const names = items.map((item) => item.name);
  const nearest = nearestName(name, names);
  const more = names.length > MOST_NAMES_LISTED ? ", ..." : "";
  const choices = `There are: ${names.slice(0, MOST_NAMES_LISTED).join(", ") || "none"}${more}.`;
  const remedy = nearest ? `Did you mean "${nearest}"?` : choices;
  throw invalidSetting(setting, `${subject} is no ${what}.`, remedy);
}
