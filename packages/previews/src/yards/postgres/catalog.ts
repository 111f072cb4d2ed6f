import type { ForeignKey, Table } from "../../fork/schema.js";
import { COLUMNS, FOREIGN_KEYS, UNIQUE_KEYS } from "./catalog-queries.js";
import type { ColumnRow, ForeignKeyRow, RelationRow, UniqueRow } from "./catalog-queries.js";
import { describeColumn, kindOf } from "./columns.js";
import { quote, type Session } from "./session.js";

/** A table whose rows are copied, with what its SQL needs beyond the neutral model. */
export interface SourceTable {
  readonly table: Table;
  readonly relation: RelationRow;
  /** For a FROM clause: with its partitions, but without tables that inherit from it. */
  readonly from: string;
  readonly columns: ReadonlyMap<string, ColumnRow>;
  /** Its declared foreign keys, by name. */
  readonly links: ReadonlyMap<string, ForeignKeyRow>;
}

export interface Catalog {
  readonly tables: ReadonlyMap<string, SourceTable>;
  readonly foreignTables: readonly { relation: RelationRow; columns: readonly ColumnRow[] }[];
}

/** Brackets, a quote, other white space than a space, or the first byte of a byte order mark. */
const MAY_START_JSON = [91, 123, 34, 9, 10, 13, -17].map((byte) => `(${byte})::"char"`).join(", ");

/** Trimming copies the text, so it is left for the few values that need it. */
const mayBeJson = (text: string): string =>
  `CASE ${text}::"char" WHEN ' ' THEN ltrim(${text})::"char" ELSE ${text}::"char" END
   IN (${MAY_START_JSON})`;

export const nameOf = ({ schema, name }: RelationRow): string =>
  schema === "public" && !name.includes(".") ? name : `${schema}.${name}`;

export async function readCatalog(
  session: Session,
  relations: readonly RelationRow[],
): Promise<Catalog> {
  const doing = "read the source's schema";
  const roots = relations.filter(({ kind, isPartition }) => kind !== "S" && !isPartition);
  const oids = roots.map(({ oid }) => oid);
  const columnsOf = indexBy(await session.query<ColumnRow>(doing, COLUMNS, [oids]), "relation");
  const uniquesOf = indexBy(await session.query<UniqueRow>(doing, UNIQUE_KEYS), "root");
  const linksOf = indexBy(await session.query<ForeignKeyRow>(doing, FOREIGN_KEYS), "root");
  const names = new Map(roots.map((relation) => [relation.oid, nameOf(relation)]));

  const tables = new Map<string, SourceTable>();
  for (const relation of roots.filter(({ kind }) => kind !== "f")) {
    const name = nameOf(relation);
    const from = relation.kind === "p" ? relation.sql : `ONLY ${relation.sql}`;
    const columns = columnsOf(relation.oid);
    const uniques = uniquesOf(relation.oid);
    // A parent with no name here belongs to an extension, which fills it.
    const links = mergeLinks(linksOf(relation.oid).filter((link) => names.has(link.parentRoot)));
    const { rows, withoutJson } = await survey(session, name, from, columns);
    const table: Table = {
      name,
      aliases: [`${relation.schema}.${relation.name}`, relation.name].filter((it) => it !== name),
      rows,
      columns: columns.map((column) => ({
        ...describeColumn(column),
        ...(withoutJson.includes(column) && { noJson: true }),
      })),
      primaryKey: uniques.find(({ primary }) => primary)?.columns ?? [],
      uniqueKeys: uniques
        .filter(({ primary }) => !primary)
        .map((key) => ({
          name: key.name,
          columns: [...new Set([...key.columns, ...key.expressionColumns])],
          nullsClash: key.nullsClash,
        })),
      foreignKeys: [...links.values()].map((link): ForeignKey => ({
        name: link.name,
        columns: link.columns,
        parent: names.get(link.parentRoot)!,
        parentColumns: link.parentColumns,
        matchFull: link.matchFull,
      })),
    };
    const columnsByName = new Map(columns.map((column) => [column.name, column]));
    tables.set(name, { table, relation, from, columns: columnsByName, links });
  }
  const foreignTables = roots
    .filter(({ kind }) => kind === "f")
    .map((relation) => ({ relation, columns: columnsOf(relation.oid) }));
  return { tables, foreignTables };
}

/** Counts the rows, and in the same pass finds the text columns that cannot hold JSON. */
async function survey(
  session: Session,
  name: string,
  from: string,
  columns: readonly ColumnRow[],
): Promise<{ rows: number; withoutJson: ColumnRow[] }> {
  const texts = columns.filter((column) => kindOf(column) === "text");
  const tests = texts.map(({ name: column }) => `bool_or(${mayBeJson(`${quote(column)}::text`)})`);
  const [found] = await session.query<{ rows: string; json: (boolean | null)[] }>(
    `read table "${name}"`,
    `SELECT count(*) AS rows, ARRAY[${tests.join(", ")}]::boolean[] AS json FROM ${from}`,
  );
  return { rows: Number(found!.rows), withoutJson: texts.filter((_, at) => !found!.json[at]) };
}

/** The same key, declared on each of several partitions, is one key of their table. */
function mergeLinks(links: readonly ForeignKeyRow[]): Map<string, ForeignKeyRow> {
  const merged = new Map<string, ForeignKeyRow>();
  for (const link of links) {
    const { columns, parentRoot, parentLeaves, parentColumns, matchFull } = link;
    const shape = JSON.stringify([columns, parentRoot, parentLeaves, parentColumns, matchFull]);
    const same = merged.get(shape);
    if (same) {
      same.leaves = [...new Set([...same.leaves, ...link.leaves])];
      same.validated &&= link.validated;
    } else merged.set(shape, link);
  }
  const byName = new Map<string, ForeignKeyRow>();
  for (const link of merged.values()) {
    if (byName.has(link.name)) link.name += ` (${byName.size})`;
    byName.set(link.name, link);
  }
  return byName;
}

function indexBy<Field extends string, Row extends Record<Field, number>>(
  rows: readonly Row[],
  field: Field,
): (oid: number) => Row[] {
  const groups = new Map<number, Row[]>();
  for (const row of rows) {
    if (!groups.has(row[field])) groups.set(row[field], []);
    groups.get(row[field])!.push(row);
  }
  return (oid) => groups.get(oid) ?? [];
}
