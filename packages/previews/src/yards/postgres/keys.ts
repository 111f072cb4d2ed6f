import type { KeyBatch, KeyRequest } from "../../fork/driver.js";
import { createFingerprints, Fingerprinter, type Fingerprints } from "../../fork/fingerprint.js";
import type { ForeignKey } from "../../fork/schema.js";
import type { Catalog, SourceTable } from "./catalog.js";
import { comparable } from "./columns.js";
import type { TextRows } from "./copy-text.js";
import { readRows } from "./copy.js";
import { literal, quote, type Session } from "./session.js";

interface Key {
  /** Places in the scan's select list. */
  readonly parts: readonly number[];
  readonly nullIsValue: boolean;
  fingerprints: Fingerprints;
}

export async function* scanKeys(
  session: Session,
  catalog: Catalog,
  source: SourceTable,
  requests: readonly KeyRequest[],
): AsyncGenerator<KeyBatch> {
  // A primary key is usually asked for many times, but is read and hashed once.
  const selected: string[] = [];
  const distinct = new Map<string, Key>();
  const keys = requests.map((request) => {
    const parts = expressionsOf(request, catalog).map((sql) =>
      selected.includes(sql) ? selected.indexOf(sql) : selected.push(sql) - 1,
    );
    const nullIsValue =
      request.role === "identity" &&
      request.columns.some((name) => !source.columns.get(name)!.notNull);
    const shape = `${nullIsValue} ${parts.join()}`;
    if (!distinct.has(shape)) {
      distinct.set(shape, { parts, nullIsValue, fingerprints: createFingerprints(0) });
    }
    return distinct.get(shape)!;
  });

  for await (const batch of readRows(session, {
    doing: `read table "${source.table.name}"`,
    select: `SELECT ${selected.join(", ")} FROM ${source.from}`,
    binary: selected.map(() => false),
  })) {
    for (const key of distinct.values()) fingerprint(batch, key);
    yield { rows: batch.rows, keys: keys.map((key) => key.fingerprints) };
  }
}

function fingerprint(batch: TextRows, key: Key): void {
  if (key.fingerprints.length < 2 * batch.rows) key.fingerprints = createFingerprints(batch.rows);
  const { parts, nullIsValue, fingerprints } = key;
  const fingerprinter = new Fingerprinter();
  for (let row = 0; row < batch.rows; row++) {
    let whole = true;
    for (const part of parts) {
      if (batch.addTo(fingerprinter, row, part)) continue;
      if (nullIsValue) fingerprinter.null();
      else whole = false;
    }
    if (whole) fingerprinter.write(fingerprints, row);
    else fingerprinter.writeNull(fingerprints, row);
  }
}

function expressionsOf(request: KeyRequest, { tables }: Catalog): string[] {
  if (request.role === "identity") return request.columns.map(quote);
  const { foreignKey, child, parent, role } = request;
  const ends = { child: tables.get(child.name)!, parent: tables.get(parent.name)! };
  return linkExpressions(foreignKey, ends, role);
}

/** One side of a foreign key. It is null in partitions that the key does not reach. */
export function linkExpressions(
  foreignKey: ForeignKey,
  ends: { child: SourceTable; parent: SourceTable },
  side: "child" | "parent",
): string[] {
  const link = foreignKey.undeclared ? undefined : ends.child.links.get(foreignKey.name);
  const leaves = side === "child" ? link?.leaves : link?.parentLeaves;
  const partial = leaves !== undefined && leaves.length < ends[side].relation.leaves.length;
  return foreignKey.columns.map((name, place) => {
    const columns = {
      child: ends.child.columns.get(name)!,
      parent: ends.parent.columns.get(foreignKey.parentColumns[place]!)!,
    };
    const value = comparable(quote(columns[side].name), columns.child, columns.parent);
    if (!partial) return value;
    const partitions = `ARRAY[${leaves.map(literal).join(", ")}]::regclass[]`;
    return `CASE WHEN tableoid = ANY (${partitions}) THEN ${value} END`;
  });
}
