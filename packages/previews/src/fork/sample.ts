import type { Snapshot } from "./driver.js";
import { NULL_KEY } from "./key-index.js";
import { clears, findOrphans, type Orphans } from "./orphans.js";
import type { Pace } from "./pace.js";
import type { Link, Plan, PlannedTable } from "./plan.js";
import { readGraph, type RowGraph } from "./row-graph.js";
import type { ForkRequest, TableReport } from "./types.js";

export type RowCounts = Pick<TableReport, "drawn" | "added" | "dropped" | "kept" | "nulled">;

export interface TableSample {
  /** 1 at the position of each row that goes into the fork. */
  readonly keep: Uint8Array;
  /** The links that some rows lose, with 1 at those rows' positions. */
  readonly cleared: readonly { readonly link: Link; readonly rows: Uint8Array }[];
  readonly counts: RowCounts;
}

/** A table while rows are being kept. */
interface Keeping {
  readonly keep: Uint8Array;
  readonly links: { readonly parents: Int32Array; readonly parent: Keeping }[];
}

/** Chooses the fork's rows, in time linear in the source's. Excluded tables have no entry. */
export async function chooseRows(
  snapshot: Snapshot,
  plan: Plan,
  request: Pick<ForkRequest, "key" | "sampleRate">,
  pace: Pace,
): Promise<Map<PlannedTable, TableSample>> {
  const graph = await readGraph(snapshot, plan, request, pace);
  if (request.sampleRate < 1) {
    for (const owned of plan.owned) await followOwner(owned, graph, pace);
  }
  const orphans = await findOrphans(graph, pace);
  await forgetClearedParents(graph, orphans, pace);

  const tables = startKeeping(graph);
  for (const [planned, keeping] of tables) {
    await keepWithParents(keeping, graph.drawn.get(planned)!, orphans.dropped.get(planned), pace);
  }

  const samples = new Map<PlannedTable, TableSample>();
  for (const [planned, { keep }] of tables) {
    const cleared = planned.links.flatMap((link) => {
      const rows = orphans.cleared.get(link);
      return rows ? [{ link, rows }] : [];
    });
    const counts = await countRows(graph.drawn.get(planned)!, keep, cleared, pace);
    samples.set(planned, { keep, cleared, counts });
  }
  return samples;
}

/** A row whose owner link is null has nothing to follow, so its own draw stands. */
function followOwner(owned: PlannedTable, graph: RowGraph, pace: Pace): Promise<void> {
  const parents = graph.parents.get(owned.owner!)!;
  const ownerDrawn = graph.drawn.get(owned.owner!.parent!)!;
  const drawn = graph.drawn.get(owned)!;
  return pace.inSlices(drawn.length, (start, end) => {
    for (let row = start; row < end; row++) {
      const parent = parents[row]!;
      if (parent !== NULL_KEY) drawn[row] = parent >= 0 ? ownerDrawn[parent]! : 0;
    }
  });
}

/** A cleared column ends every link that it is part of. */
async function forgetClearedParents(graph: RowGraph, orphans: Orphans, pace: Pace): Promise<void> {
  for (const [link, rows] of orphans.cleared) {
    for (const ended of link.child.links.filter(({ key }) => clears(link, key.columns))) {
      const parents = graph.parents.get(ended)!;
      await pace.inSlices(rows.length, (start, end) => {
        for (let row = start; row < end; row++) if (rows[row]) parents[row] = NULL_KEY;
      });
    }
  }
}

function startKeeping(graph: RowGraph): Map<PlannedTable, Keeping> {
  const tables = new Map<PlannedTable, Keeping>();
  for (const [planned, { length }] of graph.drawn) {
    tables.set(planned, { keep: new Uint8Array(length), links: [] });
  }
  for (const [{ child, parent }, parents] of graph.parents) {
    if (parent) tables.get(child)!.links.push({ parents, parent: tables.get(parent)! });
  }
  return tables;
}

/** Keeps the drawn rows and all that they lead to. Each row is entered once, whatever the cycles. */
async function keepWithParents(
  table: Keeping,
  drawn: Uint8Array,
  dropped: Uint8Array | undefined,
  pace: Pace,
): Promise<void> {
  const pendingTables: Keeping[] = [];
  const pendingRows: number[] = [];

  function keep(keeping: Keeping, row: number): void {
    if (row < 0 || keeping.keep[row]) return;
    keeping.keep[row] = 1;
    pendingTables.push(keeping);
    pendingRows.push(row);
  }

  let next = 0;
  function isDoneAfterSlice(): boolean {
    while (!pace.due()) {
      const pending = pendingTables.pop();
      if (pending) {
        const row = pendingRows.pop()!;
        for (const { parents, parent } of pending.links) keep(parent, parents[row]!);
      } else if (next < drawn.length) {
        if (drawn[next] && !dropped?.[next]) keep(table, next);
        next++;
      } else {
        return true;
      }
    }
    return false;
  }

  while (!isDoneAfterSlice()) await pace.pause();
}

async function countRows(
  drawn: Uint8Array,
  keep: Uint8Array,
  cleared: TableSample["cleared"],
  pace: Pace,
): Promise<RowCounts> {
  const counts = { drawn: 0, added: 0, dropped: 0, kept: 0, nulled: 0 };
  const isCleared = (row: number): boolean => cleared.some(({ rows }) => rows[row]);
  await pace.inSlices(keep.length, (start, end) => {
    for (let row = start; row < end; row++) {
      counts.drawn += drawn[row]!;
      counts.kept += keep[row]!;
      counts.added += keep[row]! & ~drawn[row]!;
      if (cleared.length > 0 && keep[row] && isCleared(row)) counts.nulled++;
    }
  });
  return { ...counts, dropped: counts.drawn + counts.added - counts.kept };
}
