import type { ForkWriter, Snapshot } from "../../src/fork/driver.js";
import { createFingerprints, Fingerprinter } from "../../src/fork/fingerprint.js";
import { runFork } from "../../src/fork/run.js";
import type { Cell, Column, ForeignKey, Table } from "../../src/fork/schema.js";
import type { ForkRequest } from "../../src/fork/types.js";

export type Row = Record<string, Cell>;
export type MemoryTable = Table & { data: Row[] };

/** Columns are integers; a `?` after a name makes it nullable. The key is `id`, if there is one. */
export function table(name: string, columns: string, data: Row[], more: Partial<Table> = {}) {
  const parsed = columns.split(" ").map((spelt): Column => ({
    name: spelt.replace("?", ""),
    kind: "integer",
    type: "integer",
    nullable: spelt.endsWith("?"),
  }));
  return {
    name,
    rows: data.length,
    columns: parsed,
    primaryKey: parsed.some((column) => column.name === "id") ? ["id"] : [],
    uniqueKeys: [],
    foreignKeys: [],
    data,
    ...more,
  } satisfies MemoryTable as MemoryTable;
}

export function link(columns: string, parent: string, parentColumns = "id"): ForeignKey {
  const name = `fk_${columns.replaceAll(" ", "_")}`;
  return { name, columns: columns.split(" "), parent, parentColumns: parentColumns.split(" ") };
}

/** Rows with the ids 1 to `count`. */
export const numbered = (count: number, more: (id: number) => Row = () => ({})): Row[] =>
  Array.from({ length: count }, (_, at) => ({ id: at + 1, ...more(at + 1) }));

function* slices<T>(items: T[], size: number) {
  for (let start = 0; start < items.length; start += size) yield items.slice(start, start + size);
}

export function fingerprintsOf(rows: Row[], columns: readonly string[], nullIsValue: boolean) {
  const keys = createFingerprints(rows.length);
  const fingerprinter = new Fingerprinter();
  rows.forEach((row, at) => {
    const parts = columns.map((column) => row[column]);
    for (const part of parts) {
      if (part === null) fingerprinter.null();
      else if (typeof part === "number") fingerprinter.integer(part);
      else fingerprinter.text(String(part));
    }
    if (!nullIsValue && parts.includes(null)) fingerprinter.writeNull(keys, at);
    else fingerprinter.write(keys, at);
  });
  return keys;
}

export function snapshotOf(tables: MemoryTable[], batchRows = 7): Snapshot {
  const batchesOf = ({ name }: Table) =>
    slices(tables.find((candidate) => candidate.name === name)!.data, batchRows);
  return {
    schema: { tables },
    *scanKeys(scanned, requests) {
      for (const rows of batchesOf(scanned)) {
        const shared = new Map<string, Int32Array>();
        const keys = requests.map(({ role, columns }) => {
          const name = JSON.stringify([role === "identity", columns]);
          if (!shared.has(name)) {
            shared.set(name, fingerprintsOf(rows, columns, role === "identity"));
          }
          return shared.get(name)!;
        });
        yield { rows: rows.length, keys };
      }
    },
    *scan(scanned, columns) {
      for (const rows of batchesOf(scanned)) {
        yield { rows: rows.length, get: (row, column) => rows[row]![columns[column]!]! };
      }
    },
  };
}

export function writerOf(tables: MemoryTable[], batchRows = 7) {
  const written: Record<string, Row[]> = Object.fromEntries(tables.map(({ name }) => [name, []]));
  const writer: ForkWriter = {
    async copy(copy) {
      const { data } = tables.find(({ name }) => name === copy.table.name)!;
      const kept = [...data.keys()].filter((position) => copy.keep[position]);
      for (const positions of slices(kept, batchRows)) {
        const rows = positions.map((position) => ({ ...data[position] }));
        await copy.edit({
          rows: rows.length,
          position: (row) => positions[row]!,
          get: (row, column) => rows[row]![copy.columns[column]!]!,
          set: (row, column, value) => void (rows[row]![copy.columns[column]!] = value),
        });
        written[copy.table.name]!.push(...rows);
      }
    },
    async finish() {},
  };
  return { writer, written };
}

export const requestOf = (request: Partial<ForkRequest> = {}): ForkRequest => ({
  key: "acme/payments#482",
  redact: ["participantDids"],
  redactIsDefault: true,
  sampleRate: 0.25,
  settings: {},
  ...request,
});

export async function fork(tables: MemoryTable[], request?: Partial<ForkRequest>, batchRows = 7) {
  const { writer, written } = writerOf(tables, batchRows);
  const snapshot = snapshotOf(tables, batchRows);
  const report = await runFork(snapshot, requestOf(request), async () => writer);
  return {
    ...report,
    rows: written,
    ids: (name: string) => written[name]!.map((row) => row.id as number),
    of: (name: string) => report.tables.find((entry) => entry.table === name)!,
  };
}
