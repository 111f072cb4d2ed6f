import type { Column, ColumnKind } from "../../fork/schema.js";

/** How SQLite converts a value for a column. INTEGER, REAL and NUMERIC compare alike. */
export type Affinity = "numeric" | "text" | "none";

/** In SQLite's order of precedence; the words from JSON on are only conventions. */
const KINDS: readonly (readonly [RegExp, ColumnKind, Affinity])[] = [
  [/INT/i, "integer", "numeric"],
  [/CHAR|CLOB|TEXT/i, "text", "text"],
  [/BLOB/i, "binary", "none"],
  [/^$/, "any", "none"],
  [/REAL|FLOA|DOUB/i, "float", "numeric"],
  [/JSON/i, "json", "numeric"],
  [/UUID|GUID/i, "uuid", "numeric"],
  [/BOOL/i, "boolean", "numeric"],
  [/DATETIME|TIMESTAMP/i, "timestamp", "numeric"],
  [/DATE/i, "date", "numeric"],
  [/TIME/i, "time", "numeric"],
  [/DEC|NUM/i, "decimal", "numeric"],
];

export interface DeclaredType extends Pick<Column, "kind" | "length" | "scale"> {
  readonly affinity: Affinity;
}

/** SQLite does not enforce a length such as `NVARCHAR(24)`, but the source's programs may. */
export function parseType(type: string, isStrict: boolean): DeclaredType {
  if (isStrict && /^ANY$/i.test(type)) return { kind: "any", affinity: "none" };
  const [, kind = "any", affinity = "numeric"] = KINDS.find(([words]) => words.test(type)) ?? [];
  if (kind === "integer") return { kind, affinity, length: 8 };

  const [, length, scale = "0"] = /\(\s*(\d+)\s*(?:,\s*(\d+)\s*)?\)/.exec(type) ?? [];
  if (!Number(length)) return { kind, affinity };
  if (kind === "decimal") return { kind, affinity, length: Number(length), scale: Number(scale) };
  const hasLength = kind === "text" || kind === "binary" || kind === "any";
  return hasLength ? { kind, affinity, length: Number(length) } : { kind, affinity };
}
