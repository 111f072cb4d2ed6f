import type { GeneratedDatabase, GeneratedTable, Value } from "./generate.js";

export type Dialect = "sqlite" | "postgres";

export const quote = (name: string) => `"${name.replaceAll('"', '""')}"`;
const list = (names: string[]) => names.map(quote).join(", ");

/** A script that makes the database. SQLite must run it with foreign keys off. */
export function toSql({ tables }: GeneratedDatabase, dialect: Dialect): string {
  const statements = tables.flatMap((table, index) => [
    createTable(table, dialect, index % 2 === 1),
    insertRows(table),
  ]);
  if (dialect === "postgres") {
    for (const table of tables) {
      const alter = `ALTER TABLE ${quote(table.name)} ADD`;
      statements.push(...foreignKeys(table).map((key) => `${alter} ${key}`));
    }
  }
  return statements.map((statement) => `${statement};\n`).join("");
}

function createTable(table: GeneratedTable, dialect: Dialect, variant: boolean) {
  const json = { sqlite: ["TEXT", "JSON"], postgres: ["jsonb", "json"] }[dialect][Number(variant)];
  const parts = table.columns.map(
    ({ name, type, notNull }) =>
      `${quote(name)} ${type === "json" ? json : type}${notNull ? " NOT NULL" : ""}`,
  );
  const hasKey = table.primaryKey.length > 0;
  if (hasKey) parts.push(`PRIMARY KEY (${list(table.primaryKey)})`);
  parts.push(...table.uniqueKeys.map((key) => `UNIQUE (${list(key)})`));
  if (dialect === "sqlite") parts.push(...foreignKeys(table));
  const options = dialect === "sqlite" && hasKey && variant ? " WITHOUT ROWID" : "";
  return `CREATE TABLE ${quote(table.name)} (${parts.join(", ")})${options}`;
}

function foreignKeys(table: GeneratedTable) {
  return table.foreignKeys.map(
    ({ columns, parent, parentColumns }) =>
      `FOREIGN KEY (${list(columns)}) REFERENCES ${quote(parent)} (${list(parentColumns)})`,
  );
}

function insertRows({ name, columns, rows }: GeneratedTable) {
  const values = rows.map((row) => `(${columns.map((c) => literal(row[c.name])).join(", ")})`);
  return `INSERT INTO ${quote(name)} VALUES ${values.join(", ")}`;
}

function literal(value: Value) {
  return typeof value === "string" ? `'${value.replaceAll("'", "''")}'` : String(value);
}
