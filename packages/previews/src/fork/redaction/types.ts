import type { Batches, CellBatch } from "../driver.js";
import type { Cell, Table } from "../schema.js";
import type { ColumnRedaction, ForkRequest } from "../types.js";

export type RedactionRequest = Pick<
  ForkRequest,
  "redact" | "redactIsDefault" | "settings" | "signal"
>;

/**
 * Reads `columns` of every source row, sampled or not, in excluded tables too. A table is read up
 * to three times. The caller reports progress, yields and checks for cancellation between batches.
 */
export type ReadColumns = (table: Table, columns: readonly string[]) => Batches<CellBatch>;

/** Returns the very same cell if nothing changes, so `!==` tells. Null stays null. */
export type CellTransform = (cell: Cell) => Cell;

/** What `gatherRedaction(schema, request, read)` resolves to. Neither holds a source value. */
export interface Redaction {
  readonly warnings: readonly string[];
  /** For the report. Columns that are only searched for copies are not listed. */
  describe(table: Table): readonly ColumnRedaction[];
  /** Whether `text` has a redacted value of 8 characters or more in it. */
  holdsValue(text: string): boolean;
  /** Undefined if the column passes through unread; always so for a generated one. */
  transformOf(table: Table, column: string): CellTransform | undefined;
}
