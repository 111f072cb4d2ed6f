import type { Column } from "../../fork/schema.js";
import type { SchemaObject } from "./catalog.js";
import { type Affinity, parseType } from "./column-types.js";
import { inSource, quote } from "./sql.js";
import type { Connection } from "./thread.js";

export interface SourceColumn extends Column {
  readonly affinity: Affinity;
  /** Some row has text or a blob in it. */
  readonly flexible: boolean;
}

export interface DeclaredColumn {
  readonly name: string;
  readonly type: string;
  readonly notNull: boolean;
  /** From 1, or 0 outside the primary key. */
  readonly keyPosition: number;
  readonly generated: boolean;
}

const HIDDEN = 1;
/** A bracket, a brace, a quote, white space or a BOM. */
const JSON_FIRST_BYTES = "'5B', '7B', '22', '20', '09', '0A', '0D', 'EF'";
const CONTENTS = { numbers: 0, text: 1, maybeJson: 2 } as const;

export async function readDeclaredColumns(
  connection: Connection,
  table: string,
): Promise<DeclaredColumn[]> {
  const rows = await connection.query<[string, string, number, number, number]>(
    `SELECT name, type, "notnull", pk, hidden FROM pragma_table_xinfo(?, 'source')
     WHERE hidden <> ${HIDDEN} ORDER BY cid`,
    table,
  );
  return rows.map(([name, type, notNull, keyPosition, hidden]) => ({
    name,
    type,
    notNull: notNull === 1,
    keyPosition,
    generated: hidden > HIDDEN,
  }));
}

/** Adds what the columns really hold, since in SQLite a declared type promises nothing. */
export async function describeColumns(
  connection: Connection,
  table: SchemaObject,
  declared: readonly DeclaredColumn[],
  isStrict: boolean,
): Promise<SourceColumn[]> {
  const surveys = declared.map(({ name }) => surveyOf(`+${quote(name)} COLLATE BINARY`));
  const contents =
    table.virtual?.content === "lost"
      ? []
      : await connection.row<(number | null)[]>(
          `SELECT ${surveys.join(", ")} FROM ${inSource(table.name)}`,
        );

  const columns: SourceColumn[] = [];
  for (const [at, { name, type, notNull, keyPosition, generated }] of declared.entries()) {
    const held = contents[at] ?? CONTENTS.numbers;
    const collation = await collationOf(connection, table, name);
    columns.push({
      name,
      type,
      ...parseType(type, isStrict),
      ...(collation && { collation }),
      nullable: !notNull && keyPosition === 0,
      generated,
      flexible: held >= CONTENTS.text,
      noJson: held < CONTENTS.maybeJson,
    });
  }
  return columns;
}

/** Numbers sort before text, and text before blobs. Comparisons cost less than functions. */
function surveyOf(value: string): string {
  return `max(CASE
    WHEN ${value} IS NULL OR ${value} <= '' THEN ${CONTENTS.numbers}
    WHEN ${value} >= '#' AND ${value} < '[' THEN ${CONTENTS.text}
    WHEN ${value} >= 'a' AND ${value} < '{' THEN ${CONTENTS.text}
    WHEN ${value} >= x'' THEN iif(
      hex(substr(${value}, 1, 1)) IN (${JSON_FIRST_BYTES}) OR json_valid(${value}, 8),
      ${CONTENTS.maybeJson}, ${CONTENTS.text})
    WHEN ltrim(${value}, char(32, 9, 10, 13, 65279)) GLOB '[[{"]*' THEN ${CONTENTS.maybeJson}
    ELSE ${CONTENTS.text} END)`;
}

/** No pragma gives a column's collation, so this counts the strings that it tells apart. */
async function collationOf(
  connection: Connection,
  table: SchemaObject,
  column: string,
): Promise<"NOCASE" | "RTRIM" | undefined> {
  if (!/COLLATE/i.test(table.sql)) return undefined;
  const samples = ["a", "A", "b", "b ", "b  "].map((sample) => `UNION SELECT '${sample}'`);
  const [distinct] = await connection.row<[number]>(
    `SELECT count(*) FROM (
       SELECT ${quote(column)} FROM ${inSource(table.name)} WHERE 0 ${samples.join(" ")})`,
  );
  if (distinct === samples.length) return undefined;
  return distinct === samples.length - 1 ? "NOCASE" : "RTRIM";
}
