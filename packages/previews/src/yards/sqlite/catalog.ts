import { foldCase, tokensOf, unquote } from "./sql.js";
import type { Connection } from "./thread.js";

export interface SchemaObject {
  readonly type: "table" | "index" | "view" | "trigger";
  readonly name: string;
  readonly sql: string;
  readonly virtual?: VirtualTable;
  /** For a full-text index that is not sampled: statements that fill it from the fork's rows. */
  readonly refills?: readonly string[];
}

export interface VirtualTable {
  readonly module: string;
  /**
   * `own`: it stores its rows. `external`: it indexes another table.
   * `lost`: it has an index but not the text. `none`: it only shows other data.
   */
  readonly content: "own" | "external" | "lost" | "none";
  /** Such as `content` or `languageid`. */
  readonly options: ReadonlyMap<string, string>;
}

const FULL_TEXT = new Set(["fts3", "fts4", "fts5"]);
const SPATIAL = new Set(["rtree", "rtree_i32", "geopoly"]);

export const isFullText = ({ module }: VirtualTable): boolean => FULL_TEXT.has(module);

/** What the source's author made, in their order: not SQLite's own tables, nor a module's. */
export async function readCatalog(connection: Connection): Promise<SchemaObject[]> {
  const rows = await connection.query<[SchemaObject["type"], string, string]>(
    `SELECT type, name, sql FROM source.sqlite_schema
     WHERE sql IS NOT NULL AND name NOT LIKE 'sqlite!_%' ESCAPE '!' ORDER BY rowid`,
  );
  const objects = rows.map(([type, name, sql]): SchemaObject => {
    const isVirtual = /^CREATE\s+VIRTUAL\b/i.test(sql);
    return isVirtual ? { type, name, sql, virtual: parseVirtual(sql) } : { type, name, sql };
  });

  const listed = await connection.query<[string]>(
    "SELECT name FROM pragma_table_list WHERE schema = 'source' AND type = 'shadow'",
  );
  const shadows = new Set(listed.map(([name]) => foldCase(name)));
  // SQLite goes by the name alone, but an index without content of its own has no such table.
  for (const { name, virtual } of objects) {
    if (virtual && virtual.content !== "own") shadows.delete(foldCase(`${name}_content`));
  }
  return objects.filter(({ type, name }) => type !== "table" || !shadows.has(foldCase(name)));
}

function parseVirtual(sql: string): VirtualTable {
  const tokens = tokensOf(sql);
  const using = tokens.findIndex((token) => foldCase(token) === "using");
  const module = foldCase(unquote(tokens[using + 1]!));

  const options = new Map<string, string>();
  for (const [at, token] of tokens.entries()) {
    if (token !== "=") continue;
    const value = tokens[at + 1]!;
    options.set(foldCase(tokens[at - 1]!), value === "," || value === ")" ? "" : unquote(value));
  }
  // FTS3 takes no options but `tokenize`: to it, `content=x` is a column.
  if (module === "fts3") options.clear();
  return { module, options, content: contentOf(module, options.get("content")) };
}

function contentOf(module: string, option: string | undefined): VirtualTable["content"] {
  if (SPATIAL.has(module)) return "own";
  if (!FULL_TEXT.has(module)) return "none";
  if (option === undefined) return "own";
  return option === "" ? "lost" : "external";
}
