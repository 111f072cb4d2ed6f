import { copyTable } from "./copy.js";
import type { CellBatch, ForkWriter, Snapshot } from "./driver.js";
import { Pace } from "./pace.js";
import { type Plan, planSample } from "./plan.js";
import { gatherRedaction } from "./redaction/gather.js";
import type { Redaction } from "./redaction/types.js";
import { reportOf } from "./report.js";
import { chooseRows } from "./sample.js";
import type { Table } from "./schema.js";
import { invalidSetting } from "./settings.js";
import type { ForkReport, ForkRequest } from "./types.js";

interface Prepared {
  readonly plan: Plan;
  readonly redaction: Redaction;
}

/** A dry run: the report that `runFork` would give. */
export async function planFork(snapshot: Snapshot, request: ForkRequest): Promise<ForkReport> {
  const pace = new Pace(request);
  const { plan, redaction } = await prepare(snapshot, request, pace);
  const samples = await chooseRows(snapshot, plan, request, pace);
  return reportOf(plan, samples, redaction, snapshot.definitions);
}

/**
 * Builds a fork. `createWriter` is called only once the rows are chosen. `onAccepted` is called
 * before that, as soon as the request is known to fit the source.
 */
export async function runFork(
  snapshot: Snapshot,
  request: ForkRequest,
  createWriter: () => Promise<ForkWriter>,
  onAccepted?: () => void,
): Promise<ForkReport> {
  const pace = new Pace(request);
  const { plan, redaction } = await prepare(snapshot, request, pace);
  onAccepted?.();
  const samples = await chooseRows(snapshot, plan, request, pace);
  const report = reportOf(plan, samples, redaction, snapshot.definitions);

  const kept = report.tables.reduce((sum, table) => sum + table.kept, 0);
  pace.begin("copying", kept);
  const writer = await createWriter();
  const copies = [...samples].filter(([, sample]) => sample.counts.kept > 0);
  // The longest indexing then begins first, and the last table leaves the least to wait for.
  if (writer.indexesMeanwhile) copies.sort(([, a], [, b]) => b.counts.kept - a.counts.kept);
  for (const [{ table }, sample] of copies) await copyTable(writer, table, sample, redaction, pace);

  pace.begin("finishing", 0);
  await writer.finish(plan.schema);
  request.signal?.throwIfAborted();
  return report;
}

async function prepare(snapshot: Snapshot, request: ForkRequest, pace: Pace): Promise<Prepared> {
  const { sampleRate } = request;
  if (!(sampleRate > 0 && sampleRate <= 1)) {
    const problem = `The sample rate is ${sampleRate}.`;
    throw invalidSetting("sampleRate", problem, "Give a number above 0 and at most 1.");
  }
  const plan = planSample(snapshot.schema, request.settings);

  async function* read(table: Table, columns: readonly string[]): AsyncIterable<CellBatch> {
    pace.extend(table.rows);
    for await (const batch of snapshot.scan(table, columns)) {
      yield batch;
      await pace.advance(table, batch.rows);
    }
  }
  pace.begin("gathering", 0);
  return { plan, redaction: await gatherRedaction(plan.schema, request, read) };
}
