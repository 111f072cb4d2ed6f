import { createDraw, type Draw } from "./draw.js";
import type { KeyBatch, KeyRequest, Snapshot } from "./driver.js";
import { createFingerprints, type Fingerprints } from "./fingerprint.js";
import { KeyIndex } from "./key-index.js";
import type { Pace } from "./pace.js";
import { isRequired, type Link, type Plan, type PlannedTable } from "./plan.js";
import type { Table } from "./schema.js";
import type { ForkRequest } from "./types.js";

/** The source reduced to numbers: no value is kept. */
export interface RowGraph {
  /** Per row of a link's child: its parent's position, `NULL_KEY` or `MISSING`. */
  readonly parents: Map<Link, Int32Array>;
  /** Per row: 1 if it is drawn. An owned table's rows have yet to follow their owner. */
  readonly drawn: Map<PlannedTable, Uint8Array>;
}

type Sampling = Pick<ForkRequest, "key" | "sampleRate">;
type KeyReader = (keys: Fingerprints, rows: number, start: number) => void;

const NO_PARENTS = new KeyIndex(0);

/** Reads each table's keys once, and finds every row's parents. */
export async function readGraph(
  snapshot: Snapshot,
  plan: Plan,
  sampling: Sampling,
  pace: Pace,
): Promise<RowGraph> {
  const reader = new GraphReader(snapshot, sampling, pace);
  const included = plan.tables.filter(({ mode }) => mode !== "exclude");
  pace.begin("sampling", rowsOf(included.map(({ table }) => table)));
  for (const planned of included) await reader.read(planned);
  return reader.graph;
}

export const rowsOf = (tables: readonly Table[]): number =>
  tables.reduce((sum, { rows }) => sum + rows, 0);

class GraphReader {
  readonly graph: RowGraph = { parents: new Map(), drawn: new Map() };
  /** Parents that are read, until their children are. */
  private readonly indexes = new Map<Link, KeyIndex>();
  /** In a cycle: children that are read, until their parents are. */
  private readonly waiting = new Map<Link, Fingerprints>();
  private readonly snapshot: Snapshot;
  private readonly sampling: Sampling;
  private readonly pace: Pace;

  constructor(snapshot: Snapshot, sampling: Sampling, pace: Pace) {
    this.snapshot = snapshot;
    this.sampling = sampling;
    this.pace = pace;
  }

  async read(planned: PlannedTable): Promise<void> {
    const { table, links, incoming } = planned;
    const readers = links.map((link) => this.childReader(link));
    const requests = links.map((link) => this.requestFor("child", link));

    const drawn = new Uint8Array(table.rows);
    this.graph.drawn.set(planned, drawn);
    if (planned.mode === "keepAll" || this.sampling.sampleRate >= 1) {
      drawn.fill(1);
    } else if (!planned.owner || !isRequired(planned.owner)) {
      const { key, sampleRate } = this.sampling;
      readers.push(drawReader(createDraw(key, table.name, sampleRate), drawn));
      requests.push({ role: "identity", columns: identityOf(table) });
    }
    requests.push(...incoming.map((link) => this.requestFor("parent", link)));

    // The index and the fingerprints that fill it are shared by the links that use the same key.
    let indexes: KeyIndex[] | undefined;
    const readBatch = ({ keys, rows }: KeyBatch, start: number): void => {
      readers.forEach((reader, at) => reader(keys[at]!, rows, start));
      const parentKeys = keys.slice(readers.length);
      indexes ??= indexesFor(parentKeys, table.rows);
      indexes.forEach((index, at, all) => {
        if (all.indexOf(index) === at) index.add(parentKeys[at]!, rows, start);
      });
    };
    if (requests.length === 0 || table.rows === 0) await this.pace.advance(table, table.rows);
    else await this.pace.overTable(table, this.snapshot.scanKeys(table, requests), readBatch);

    for (const [at, link] of incoming.entries()) {
      await this.parentIsRead(link, indexes?.[at] ?? NO_PARENTS);
    }
  }

  private requestFor(role: "child" | "parent", { key, child }: Link): KeyRequest {
    const parent = this.snapshot.schema.tables.find(({ name }) => name === key.parent);
    // Without a parent table only the nulls matter, so the key is compared with itself.
    const foreignKey = parent ? key : { ...key, parentColumns: key.columns };
    const columns = role === "child" ? key.columns : key.parentColumns;
    return { role, columns, foreignKey, child: child.table, parent: parent ?? child.table };
  }

  private childReader(link: Link): KeyReader {
    const parents = new Int32Array(link.child.table.rows);
    this.graph.parents.set(link, parents);
    const index = link.parent ? this.indexes.get(link) : NO_PARENTS;
    this.indexes.delete(link);
    if (index) return (keys, rows, start) => index.find(keys, rows, parents, start);

    const all = createFingerprints(parents.length);
    this.waiting.set(link, all);
    return (keys, rows, start) => all.set(keys.subarray(0, 2 * rows), 2 * start);
  }

  private async parentIsRead(link: Link, index: KeyIndex): Promise<void> {
    const keys = this.waiting.get(link);
    if (!keys) {
      this.indexes.set(link, index);
      return;
    }
    this.waiting.delete(link);
    const parents = this.graph.parents.get(link)!;
    await this.pace.inSlices(parents.length, (start, end) => {
      index.find(keys.subarray(2 * start), end - start, parents, start);
    });
  }
}

const identityOf = ({ primaryKey, columns }: Table): readonly string[] =>
  primaryKey.length > 0
    ? primaryKey
    : columns.filter(({ generated }) => !generated).map(({ name }) => name);

function drawReader(draw: Draw, drawn: Uint8Array): KeyReader {
  return (identities, rows, start) => {
    for (let row = 0; row < rows; row++) drawn[start + row] = draw(identities, row) ? 1 : 0;
  };
}

function indexesFor(keys: readonly Fingerprints[], rows: number): KeyIndex[] {
  const distinct = new Map([...new Set(keys)].map((key) => [key, new KeyIndex(rows)]));
  return keys.map((key) => distinct.get(key)!);
}
