import type { Table, UniqueKey } from "../../fork/schema.js";
import type { SchemaObject, VirtualTable } from "./catalog.js";
import { isFullText } from "./catalog.js";
import {
  type DeclaredColumn,
  describeColumns,
  readDeclaredColumns,
  type SourceColumn,
} from "./columns.js";
import { notCarried } from "./errors.js";
import { findNamed, foldCase, inSource, tokensOf, unquote } from "./sql.js";
import type { Connection } from "./thread.js";

export interface KeyPart {
  readonly column: string;
  readonly collation: string;
  readonly descending: boolean;
}

/** How a table's rows are found, in an order that never varies. */
export type Layout =
  /** `implicit`: the rowid is none of the columns. */
  | { readonly by: "rowid"; readonly rowid: string; readonly implicit: boolean }
  /** A virtual table may be unable to read a range, so its rowids come from a shadow table. */
  | { readonly by: "shadow"; readonly rowid: string; readonly shadow: string }
  | { readonly by: "key"; readonly key: readonly KeyPart[] };

export interface SourceTable extends Table {
  readonly columns: readonly SourceColumn[];
  readonly layout: Layout;
}

interface UniqueIndex {
  readonly name: string;
  readonly isPrimary: boolean;
  readonly sql: string | null;
  /** Null for an expression. */
  readonly parts: readonly (KeyPart | null)[];
}

const ROWID_NAMES = ["rowid", "_rowid_", "oid"];

/** All but its foreign keys, which need the other tables. */
export async function readTable(source: Connection, object: SchemaObject): Promise<SourceTable> {
  const { name, virtual } = object;
  const connection = source.about("table", name);
  const [withoutRowid, strict] = await connection.row<[number, number]>(
    "SELECT wr, strict FROM pragma_table_list(?) WHERE schema = 'source'",
    name,
  );
  const visible = await readDeclaredColumns(connection, name);
  const declared = virtual ? virtualColumns(virtual, visible) : visible;
  const columns = await describeColumns(connection, object, declared, strict === 1);
  const primaryKey = declared
    .filter(({ keyPosition }) => keyPosition > 0)
    .sort((a, b) => a.keyPosition - b.keyPosition)
    .map((column) => column.name);

  const indexes = await readUniqueIndexes(connection, name);
  const primaryIndex = indexes.find(({ isPrimary }) => isPrimary);
  let layout: Layout;
  if (virtual) {
    const shadow = `${name}_${isFullText(virtual) ? "content" : "rowid"}`;
    layout = { by: "shadow", rowid: primaryKey[0]!, shadow };
  } else if (withoutRowid) {
    layout = { by: "key", key: primaryIndex!.parts.filter((part) => part !== null) };
  } else if (primaryKey.length === 1 && !primaryIndex) {
    layout = { by: "rowid", rowid: primaryKey[0]!, implicit: false };
  } else {
    layout = { by: "rowid", rowid: freeRowidName(name, columns), implicit: true };
  }

  return {
    name,
    aliases: [`main.${name}`],
    rows: virtual?.content === "lost" ? 0 : await countRows(connection, name, layout),
    columns,
    primaryKey,
    uniqueKeys: indexes.filter((index) => !index.isPrimary).map((index) => keyOf(index, columns)),
    foreignKeys: [],
    layout,
  };
}

/** With the rowid as the primary key, so that `references` can tie it to another table. */
function virtualColumns(virtual: VirtualTable, visible: DeclaredColumn[]): DeclaredColumn[] {
  const integer = { type: "INTEGER", notNull: true, generated: false };
  const { module, options } = virtual;
  if (module.startsWith("rtree")) {
    const [id, ...rest] = visible;
    return [{ ...integer, name: id!.name, keyPosition: 1 }, ...rest];
  }
  const rowid = module === "fts3" || module === "fts4" ? "docid" : "rowid";
  const columns = [{ ...integer, name: rowid, keyPosition: 1 }, ...visible];
  const language = options.get("languageid");
  return language ? [...columns, { ...integer, name: language, keyPosition: 0 }] : columns;
}

function freeRowidName(table: string, columns: readonly SourceColumn[]): string {
  const free = ROWID_NAMES.find((name) => !findNamed(columns, name));
  if (free) return free;
  const reason = `its columns hide every name of the rowid (${ROWID_NAMES.join(", ")})`;
  throw notCarried(`table "${table}"`, reason, "Rename one of them.");
}

async function countRows(connection: Connection, name: string, layout: Layout): Promise<number> {
  const table = inSource(layout.by === "shadow" ? layout.shadow : name);
  const [rows] = await connection.row<[number]>(`SELECT count(*) FROM ${table} NOT INDEXED`);
  return rows;
}

async function readUniqueIndexes(connection: Connection, table: string): Promise<UniqueIndex[]> {
  const listed = await connection.query<[string, string, string | null]>(
    `SELECT list.name, list.origin, object.sql FROM pragma_index_list(?, 'source') AS list
     LEFT JOIN source.sqlite_schema AS object ON object.type = 'index' AND object.name = list.name
     WHERE list."unique"`,
    table,
  );
  const indexes: UniqueIndex[] = [];
  for (const [name, origin, sql] of listed) {
    const rows = await connection.query<[string | null, string, number]>(
      `SELECT name, coll, "desc" FROM pragma_index_xinfo(?, 'source') WHERE key ORDER BY seqno`,
      name,
    );
    const parts = rows.map(([column, collation, descending]) =>
      column === null ? null : { column, collation, descending: descending === 1 },
    );
    indexes.push({ name, isPrimary: origin === "pk", sql, parts });
  }
  return indexes;
}

function keyOf({ name, sql, parts }: UniqueIndex, columns: readonly SourceColumn[]): UniqueKey {
  if (parts.every((part) => part !== null)) {
    return { name, columns: parts.map(({ column }) => column) };
  }
  const tokens = tokensOf(sql!).map(foldCase);
  const end = tokens.indexOf("where");
  const expressions = tokens.slice(tokens.indexOf("("), end === -1 ? undefined : end);
  const read = expressions
    .filter((token, at) => !token.startsWith("'") && expressions[at + 1] !== "(")
    .flatMap((token) => findNamed(columns, unquote(token))?.name ?? []);
  return { name, columns: [...new Set(read)] };
}
