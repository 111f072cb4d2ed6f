import type { ForeignKey, Schema, Table } from "../../fork/schema.js";
import { constraintNotMet } from "./errors.js";
import { findNamed, inFork, quote } from "./sql.js";
import type { Connection } from "./thread.js";

type KeyRow = [id: number, parent: string, from: string, to: string | null];

/** Spells each name as its own table does, and fills in parent columns that were left implicit. */
export async function readForeignKeys(
  connection: Connection,
  table: Table,
  tables: readonly Table[],
  warnings: string[],
): Promise<ForeignKey[]> {
  const rows = await connection.query<KeyRow>(
    `SELECT id, "table", "from", "to" FROM pragma_foreign_key_list(?, 'source')
     ORDER BY id DESC, seq`,
    table.name,
  );
  return [...new Set(rows.map(([id]) => id))].flatMap((id) => {
    const parts = rows.filter((row) => row[0] === id);
    const columns = parts.map(([, , from]) => findNamed(table.columns, from)!.name);
    const name = `${table.name}(${columns.join(", ")})`;
    const written = parts[0]![1];
    const parent = findNamed(tables, written);
    if (!parent) return { name, columns, parent: written, parentColumns: columns };

    const named = parts.flatMap(([, , , to]) => to ?? []);
    const parentColumns =
      named.length > 0
        ? named.flatMap((to) => findNamed(parent.columns, to)?.name ?? [])
        : parent.primaryKey;
    if (parentColumns.length === columns.length) {
      return { name, columns, parent: parent.name, parentColumns };
    }
    warnings.push(
      `The foreign key ${name} fits no columns of "${written}", so it is not followed.`,
    );
    return [];
  });
}

/**
 * `PRAGMA foreign_key_check` knows nothing of `references`, so one join checks both kinds.
 * As in that pragma, the parent's affinity and collation decide: `+` takes away the child's.
 */
export async function checkForeignKeys(connection: Connection, { tables }: Schema): Promise<void> {
  for (const table of tables) {
    for (const key of table.foreignKeys) {
      const hasParent = tables.some(({ name }) => name === key.parent);
      const orphans = await connection
        .about("table", table.name)
        .query(findOrphan(table, key, hasParent));
      if (orphans.length > 0) {
        const constraint = `the foreign key ${key.name} has a row with no parent in "${key.parent}"`;
        throw constraintNotMet(`table "${table.name}"`, constraint);
      }
    }
  }
}

function findOrphan(table: Table, key: ForeignKey, hasParent: boolean): string {
  const from = `SELECT 1 FROM ${inFork(table.name)} AS child`;
  const children = key.columns.map((column) => `child.${quote(column)}`);
  const needsParent = children.map((child) => `${child} IS NOT NULL`).join(" AND ");
  if (!hasParent) return `${from} WHERE ${needsParent} LIMIT 1`;

  const parents = key.parentColumns.map((column) => `parent.${quote(column)}`);
  const matches = parents.map((parent, at) => `${parent} = +${children[at]}`).join(" AND ");
  return `${from} LEFT JOIN ${inFork(key.parent)} AS parent ON ${matches}
    WHERE ${needsParent} AND ${parents[0]} IS NULL LIMIT 1`;
}
