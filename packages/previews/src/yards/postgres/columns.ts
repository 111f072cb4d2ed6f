import type { Column, ColumnKind } from "../../fork/schema.js";
import type { ColumnRow } from "./catalog-queries.js";

const KINDS = new Map<string, ColumnKind>([
  ["text", "text"],
  ["varchar", "text"],
  ["bpchar", "text"],
  ["citext", "text"],
  ["name", "text"],
  ["json", "json"],
  ["jsonb", "json"],
  ["bytea", "binary"],
  ["int2", "integer"],
  ["int4", "integer"],
  ["int8", "integer"],
  ["numeric", "decimal"],
  ["float4", "float"],
  ["float8", "float"],
  ["bool", "boolean"],
  ["uuid", "uuid"],
  ["date", "date"],
  ["time", "time"],
  ["timetz", "time"],
  ["timestamp", "timestamp"],
  ["timestamptz", "timestamp"],
]);
const FIXED_LENGTHS = new Map([
  ["int2", 2],
  ["int4", 4],
  ["int8", 8],
  ["name", 63],
]);
/** PostgreSQL adds this to the limits that it packs into a type's modifier. */
const MODIFIER_OFFSET = 4;

export const kindOf = (column: ColumnRow): ColumnKind => KINDS.get(column.typeName) ?? "other";

/** It holds the words of other columns, stemmed, where no search for copies would find them. */
export const isSearchVector = (column: ColumnRow): boolean => /^_?tsvector$/.test(column.typeName);

export function describeColumn(column: ColumnRow): Column {
  const caseless = column.looseCollation !== null || column.typeName === "citext";
  return {
    name: column.name,
    kind: kindOf(column),
    type: column.typeName === "citext" ? "citext" : column.type,
    nullable: !column.notNull,
    ...limitsOf(column),
    ...(column.enumerated && { enumerated: true }),
    ...(caseless && { collation: "case-insensitive" }),
    ...((column.generated || isSearchVector(column)) && { generated: true }),
  };
}

function limitsOf(column: ColumnRow): { length?: number; scale?: number } {
  const fixed = FIXED_LENGTHS.get(column.typeName);
  if (fixed !== undefined) return { length: fixed };
  const limits = column.modifier - MODIFIER_OFFSET;
  if (limits < 0) return {};
  // The scale is the low 11 bits, signed.
  if (kindOf(column) === "decimal") return { length: limits >> 16, scale: (limits << 21) >> 21 };
  return kindOf(column) === "text" ? { length: limits } : {};
}

/**
 * Wraps `value`, one side of a link from `child` to `parent`, so that the two sides have the same
 * text exactly when PostgreSQL holds them equal.
 */
export function comparable(value: string, child: ColumnRow, parent: ColumnRow): string {
  const kinds = [kindOf(child), kindOf(parent)];
  const bothAmong = (...allowed: ColumnKind[]): boolean =>
    kinds.every((kind) => allowed.includes(kind));

  if (parent.looseCollation !== null) {
    return `hashtextextended(${value}::text COLLATE ${parent.looseCollation}, 0)`;
  }
  if (parent.typeName === "citext") return `lower(${value}::text COLLATE "default")`;
  if (parent.typeName === "bpchar") return `${value}::bpchar::text`;
  if (child.typeName === "bpchar") return `${value}::text`;
  if (bothAmong("integer")) return value;
  if (bothAmong("integer", "decimal")) return `trim_scale(${value}::numeric)`;
  // Adding zero turns -0 into 0.
  if (bothAmong("integer", "decimal", "float")) return `(${value}::float8 + 0)`;
  if (bothAmong("date", "timestamp") && child.typeName !== parent.typeName) {
    return `${value}::timestamptz`;
  }
  if (child.typeName === "interval" && parent.typeName === "interval") {
    return `justify_interval(${value})`;
  }
  return value;
}
