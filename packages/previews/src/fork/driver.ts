import type { Fingerprints } from "./fingerprint.js";
import type { Cell, Definition, ForeignKey, Schema, Table } from "./schema.js";

/**
 * What the engine asks of a database.
 *
 * A row's identity is its *position*: 0 for the first row of its table, and so on. Every scan and
 * copy of a table must meet its `rows` rows in the same order. The engine runs one at a time.
 * A batch should take a few milliseconds: the engine yields and checks for cancellation after each.
 */
export interface Snapshot {
  readonly schema: Schema;
  /** What the fork gets as written, and so unredacted. */
  readonly definitions?: readonly Definition[];
  /** Fingerprints each of `keys` for every row, in one pass. */
  scanKeys(table: Table, keys: readonly KeyRequest[]): Batches<KeyBatch>;
  /** Reads `columns` of every row. */
  scan(table: Table, columns: readonly string[]): Batches<CellBatch>;
}

export type Batches<T> = AsyncIterable<T> | Iterable<T>;

/**
 * The driver decides what is equal: a `child` key and the `parent` key of the same foreign key get
 * one fingerprint exactly when the database would match them (collation, affinity, numeric scale).
 * Both are null if any part is null.
 */
export type KeyRequest =
  /** What the row is drawn by. It depends on the values alone; a null part is a value. */
  | { readonly role: "identity"; readonly columns: readonly string[] }
  | {
      readonly role: "child" | "parent";
      /** The foreign key's `columns` or `parentColumns`. */
      readonly columns: readonly string[];
      readonly foreignKey: ForeignKey;
      /** The table that has the foreign key. */
      readonly child: Table;
      readonly parent: Table;
    };

/** Valid until the next batch is asked for, so a driver may reuse its arrays. */
export interface KeyBatch {
  readonly rows: number;
  /** One per request. Requests that come to the same thing may share an array, in every batch. */
  readonly keys: readonly Fingerprints[];
}

/** `column` counts within the columns asked for. A cell need not be decoded until it is read. */
export interface CellBatch {
  readonly rows: number;
  get(row: number, column: number): Cell;
}

/** Kept rows on their way to the fork. A cell that is never `set` is copied exactly. */
export interface EditableBatch extends CellBatch {
  /** The row's position in the source table. */
  position(row: number): number;
  set(row: number, column: number, value: Cell): void;
}

export interface TableCopy {
  readonly table: Table;
  /** One byte per position: 1 to copy the row, 0 to skip it undecoded. */
  readonly keep: Uint8Array;
  /** How many rows `keep` marks; never 0. */
  readonly kept: number;
  /** The columns that `edit` reads or sets; none is generated. The rest pass through. */
  readonly columns: readonly string[];
  /**
   * Await this for every batch before any of it is written; it rejects on cancellation.
   * With no `columns` it only reports progress, and may be left uncalled.
   */
  edit(batch: EditableBatch): Promise<void>;
}

/** The empty fork, fed from the same snapshot. */
export interface ForkWriter {
  /** The database indexes a table while the next ones are copied, and they may come in any order. */
  readonly indexesMeanwhile?: boolean;
  /** Called once for each table that keeps rows, with triggers and foreign keys off. */
  copy(copy: TableCopy): Promise<void>;
  /**
   * Builds indexes, constraints, triggers and counters, and checks every foreign key of `schema`,
   * which has the `undeclared` ones too.
   */
  finish(schema: Schema): Promise<void>;
}
