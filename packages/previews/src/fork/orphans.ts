import { MISSING, NULL_KEY } from "./key-index.js";
import type { Pace } from "./pace.js";
import type { Link, PlannedTable } from "./plan.js";
import type { RowGraph } from "./row-graph.js";

/** Byte masks by position. Only tables and links with such a row have one. */
export interface Orphans {
  readonly dropped: Map<PlannedTable, Uint8Array>;
  /** The rows whose `clearable` columns become null. */
  readonly cleared: Map<Link, Uint8Array>;
}

/** A link's rows by parent, as linked lists that end in -1. */
interface Children {
  readonly first: Int32Array;
  readonly next: Int32Array;
}

/**
 * Finds the rows that lack a parent, and those that lose theirs in turn (PV-50). It looks at all
 * rows, drawn or not, so that the outcome for a row does not depend on the rate.
 */
export async function findOrphans(graph: RowGraph, pace: Pace): Promise<Orphans> {
  const search = new OrphanSearch(graph, pace);
  for (const [link, parents] of graph.parents) {
    for (let row = parents.indexOf(MISSING); row >= 0; row = parents.indexOf(MISSING, row + 1)) {
      search.lose(link, row);
      if (search.hasPending() || pace.due()) await search.spread();
    }
  }
  return search.orphans;
}

/** Whether clearing `link` puts a null into one of `columns` of its child. */
export const clears = (link: Link, columns: readonly string[]): boolean =>
  link.clearable.some((column) => columns.includes(column));

class OrphanSearch {
  readonly orphans: Orphans = { dropped: new Map(), cleared: new Map() };
  /** Side by side: a link, and a row of its parent that its children can no longer point at. */
  private readonly pendingLinks: Link[] = [];
  private readonly pendingRows: number[] = [];
  private readonly children = new Map<Link, Children>();
  private readonly graph: RowGraph;
  private readonly pace: Pace;

  constructor(graph: RowGraph, pace: Pace) {
    this.graph = graph;
    this.pace = pace;
  }

  /** The child's `row` has no parent over `link`. */
  lose(link: Link, row: number): void {
    const { child } = link;
    const drops = link.clearable.length === 0;
    const mask = drops
      ? maskIn(this.orphans.dropped, child, child.table.rows)
      : maskIn(this.orphans.cleared, link, child.table.rows);
    if (mask[row]) return;
    mask[row] = 1;

    for (const incoming of child.incoming) {
      if (!drops && !clears(link, incoming.key.parentColumns)) continue;
      this.pendingLinks.push(incoming);
      this.pendingRows.push(row);
    }
    for (const other of child.links) {
      const leftHalfNull = other.key.matchFull && clears(link, other.key.columns);
      if (leftHalfNull && this.graph.parents.get(other)![row] !== NULL_KEY) this.lose(other, row);
    }
  }

  hasPending(): boolean {
    return this.pendingLinks.length > 0;
  }

  async spread(): Promise<void> {
    for (let link = this.pendingLinks.pop(); link; link = this.pendingLinks.pop()) {
      const parent = this.pendingRows.pop()!;
      const { first, next } = this.children.get(link) ?? (await this.listChildren(link));
      for (let row = first[parent]!; row >= 0; row = next[row]!) {
        this.lose(link, row);
        if (this.pace.due()) await this.pace.pause();
      }
    }
    await this.pace.pause();
  }

  private async listChildren(link: Link): Promise<Children> {
    const parents = this.graph.parents.get(link)!;
    const first = new Int32Array(link.parent!.table.rows).fill(-1);
    const next = new Int32Array(parents.length);
    await this.pace.inSlices(parents.length, (start, end) => {
      for (let row = start; row < end; row++) {
        const parent = parents[row]!;
        if (parent < 0) continue;
        next[row] = first[parent]!;
        first[parent] = row;
      }
    });
    this.children.set(link, { first, next });
    return { first, next };
  }
}

function maskIn<Key>(masks: Map<Key, Uint8Array>, key: Key, rows: number): Uint8Array {
  let mask = masks.get(key);
  if (!mask) masks.set(key, (mask = new Uint8Array(rows)));
  return mask;
}
