import { setImmediate as nextTurn } from "node:timers/promises";

import { HoldfastError } from "@holdfast/registry-core";

import type { Batches } from "./driver.js";
import type { Table } from "./schema.js";
import type { ForkProgress, ForkRequest } from "./types.js";

/** How long the engine may keep the thread before it lets the host's other work in. */
const TURN_MS = 5;
/** Steps of a loop over positions between two looks at the clock. */
const SLICE = 1 << 15;

/** Reports a fork's progress, shares the thread, and stops the work once it is cancelled. */
export class Pace {
  private turnStart = performance.now();
  private steps = 0;
  private progress: ForkProgress = { phase: "sampling", done: 0, total: 0 };
  private readonly request: Pick<ForkRequest, "signal" | "onProgress">;

  constructor(request: Pick<ForkRequest, "signal" | "onProgress">) {
    this.request = request;
  }

  begin(phase: ForkProgress["phase"], total: number): void {
    this.request.signal?.throwIfAborted();
    this.report({ phase, done: 0, total });
  }

  /** For a phase whose work is found as it goes. */
  extend(rows: number): void {
    this.progress = { ...this.progress, total: this.progress.total + rows };
  }

  advance(table: Table, rows: number): Promise<void> {
    this.report({ ...this.progress, table: table.name, done: this.progress.done + rows });
    return this.pause();
  }

  /** Counts a step of a tight loop, and says when it is time to `pause`. */
  due(): boolean {
    if (++this.steps < SLICE) return false;
    this.steps = 0;
    return true;
  }

  async pause(): Promise<void> {
    if (performance.now() - this.turnStart >= TURN_MS) {
      await nextTurn();
      this.turnStart = performance.now();
    }
    this.request.signal?.throwIfAborted();
  }

  /** Calls `work` for the positions below `rows`, a slice at a time. */
  async inSlices(rows: number, work: (start: number, end: number) => void): Promise<void> {
    for (let start = 0; start < rows; start += SLICE) {
      work(start, Math.min(start + SLICE, rows));
      await this.pause();
    }
  }

  /** Calls `work` for each batch of a whole table, with the position of the batch's first row. */
  async overTable<Batch extends { readonly rows: number }>(
    table: Table,
    batches: Batches<Batch>,
    work: (batch: Batch, start: number) => void,
  ): Promise<void> {
    let start = 0;
    for await (const batch of batches) {
      if (start + batch.rows > table.rows) throw sourceChanged(table);
      work(batch, start);
      start += batch.rows;
      await this.advance(table, batch.rows);
    }
    if (start !== table.rows) throw sourceChanged(table);
  }

  private report(progress: ForkProgress): void {
    this.progress = progress;
    this.request.onProgress?.(progress);
  }
}

export const sourceChanged = (table: Table): HoldfastError =>
  new HoldfastError("SOURCE_CHANGED", `Table "${table.name}" changed while it was being read.`, {
    remedy: "Open the preview again.",
    retryable: true,
  });
