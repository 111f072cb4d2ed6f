import type { EditableBatch, ForkWriter } from "./driver.js";
import { type Pace, sourceChanged } from "./pace.js";
import type { CellTransform, Redaction } from "./redaction/types.js";
import type { TableSample } from "./sample.js";
import type { Table } from "./schema.js";

interface ColumnEdit {
  readonly name: string;
  readonly transform: CellTransform | undefined;
  /** Masks of the positions at which the column becomes null. */
  readonly cleared: readonly Uint8Array[];
}

/** Sends a table's kept rows to the fork, redacted and without their dangling references. */
export async function copyTable(
  writer: ForkWriter,
  table: Table,
  sample: TableSample,
  redaction: Redaction,
  pace: Pace,
): Promise<void> {
  const edits = table.columns
    .map(({ name }): ColumnEdit => {
      const cleared = sample.cleared.filter(({ link }) => link.clearable.includes(name));
      const transform = redaction.transformOf(table, name);
      return { name, transform, cleared: cleared.map(({ rows }) => rows) };
    })
    .filter(({ transform, cleared }) => transform !== undefined || cleared.length > 0);

  const { kept } = sample.counts;
  let edited = 0;
  await writer.copy({
    table,
    keep: sample.keep,
    kept,
    columns: edits.map(({ name }) => name),
    async edit(batch) {
      edits.forEach((edit, column) => editColumn(batch, column, edit));
      edited += batch.rows;
      await pace.advance(table, batch.rows);
    },
  });
  // With nothing to edit, a driver may copy the table without showing its rows.
  if (edits.length === 0) await pace.advance(table, kept - edited);
  else if (edited !== kept) throw sourceChanged(table);
}

function editColumn(batch: EditableBatch, column: number, edit: ColumnEdit): void {
  const { transform, cleared } = edit;
  const isCleared = (row: number): boolean => cleared.some((rows) => rows[batch.position(row)]);
  for (let row = 0; row < batch.rows; row++) {
    if (cleared.length > 0 && isCleared(row)) {
      batch.set(row, column, null);
    } else if (transform) {
      const cell = batch.get(row, column);
      const changed = transform(cell);
      if (changed !== cell) batch.set(row, column, changed);
    }
  }
}
