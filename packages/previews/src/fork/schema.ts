/** What a column holds, as far as sampling and redaction care. */
export type ColumnKind =
  | "text"
  | "json"
  | "binary"
  | "integer"
  | "decimal"
  | "float"
  | "boolean"
  | "uuid"
  | "date"
  | "time"
  | "timestamp"
  /** No declared type (SQLite): each cell has its own. */
  | "any"
  /** Enums, arrays, ranges and the like; `type` says which. */
  | "other";

export interface Column {
  readonly name: string;
  readonly kind: ColumnKind;
  /** The type as the database spells it. */
  readonly type: string;
  readonly nullable: boolean;
  /** Most characters of text, bytes of binary or integer data, or digits of a decimal. */
  readonly length?: number;
  /** Digits after a decimal's point. */
  readonly scale?: number;
  /** Absent where values are compared byte by byte. */
  readonly collation?: string;
  /** Computed by the database: it can be read, and is never written. */
  readonly generated?: boolean;
  /** An enum, or an array of one: it holds only labels, which are in the schema anyway. */
  readonly enumerated?: boolean;
  /** May hold text or bytes whatever its `kind`, as SQLite allows. */
  readonly flexible?: boolean;
  /** The driver knows that no value may be JSON: after a BOM and spaces, none starts with `{["`. */
  readonly noJson?: boolean;
}

export interface UniqueKey {
  readonly name: string;
  /** For an index on expressions, the columns that they read. */
  readonly columns: readonly string[];
  /** `NULLS NOT DISTINCT`: two nulls clash. */
  readonly nullsClash?: boolean;
}

export interface ForeignKey {
  readonly name: string;
  readonly columns: readonly string[];
  /** The parent's `Table.name`. A parent that is not in the schema counts as empty. */
  readonly parent: string;
  readonly parentColumns: readonly string[];
  /** `MATCH FULL`: all parts are null, or none. */
  readonly matchFull?: boolean;
  /** From the Yard's `references`, so the database does not check it. */
  readonly undeclared?: boolean;
}

/** A partitioned table is one table. Views and whatever is rebuilt (PV-44) are not listed. */
export interface Table {
  /** Unique in the schema, unquoted, as a user writes it: `orders`, `billing.orders`. */
  readonly name: string;
  /** Other spellings that settings may use, such as `public.orders`. */
  readonly aliases?: readonly string[];
  /** Exact, in the snapshot. */
  readonly rows: number;
  readonly columns: readonly Column[];
  /** Empty if there is none. */
  readonly primaryKey: readonly string[];
  readonly uniqueKeys: readonly UniqueKey[];
  readonly foreignKeys: readonly ForeignKey[];
}

/** The SQL of one object of the schema, such as a table with its defaults, or a view. */
export interface Definition {
  readonly type: string;
  readonly name: string;
  readonly sql: string;
}

/** Every name in it is spelt exactly as its `Table.name` or `Column.name`. */
export interface Schema {
  readonly tables: readonly Table[];
}

/**
 * One value. Text and JSON are strings and binary data is bytes. A driver may give any other
 * kind in the database's text form, or as a bigint or number where that is exact.
 */
export type Cell = string | bigint | number | Uint8Array | null;
