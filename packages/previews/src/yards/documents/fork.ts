import { createDraw } from "../../fork/draw.js";
import type { CellBatch } from "../../fork/driver.js";
import { createFingerprints, Fingerprinter } from "../../fork/fingerprint.js";
import { foldName } from "../../fork/names.js";
import { Pace } from "../../fork/pace.js";
import { Fields } from "../../fork/redaction/fields.js";
import { gatherRedaction } from "../../fork/redaction/gather.js";
import type { Redaction } from "../../fork/redaction/types.js";
import type { Table } from "../../fork/schema.js";
import { invalidSetting } from "../../fork/settings.js";
import type { ForkReport, ForkRequest, ForkSettings } from "../../fork/types.js";
import type { Collection, DocumentKey, Entry } from "./collection.js";

const TABLE = "documents";
// In brackets, so that a member called "key" or "document" is not taken for one of them.
const KEY = "(key)";
const DOCUMENT = "(document)";

/** To the redaction engine, a collection is a table of keys and JSON. */
const tableOf = (rows: number): Table => ({
  name: TABLE,
  rows,
  columns: [
    { name: KEY, kind: "text", type: "text", nullable: false, noJson: true },
    { name: DOCUMENT, kind: "json", type: "json", nullable: false },
  ],
  primaryKey: [KEY],
  uniqueKeys: [],
  foreignKeys: [],
});

/** Samples and redacts `source` into a new collection at `path`; without one, it is a dry run. */
export async function forkDocuments(
  source: Collection,
  request: ForkRequest,
  path?: string,
): Promise<ForkReport> {
  checkSettings(request.settings);
  const pace = new Pace(request);
  const fields = new Fields(request.redact);
  const hasRedactedKey = (key?: DocumentKey): boolean => !!key?.member && fields.wants(key.member);

  pace.begin("sampling", 0);
  const isDrawn = createSampler(request);
  const drawn: boolean[] = [];
  let keysAreHandles = Boolean(request.settings.derivedKeys?.length);
  for await (const entries of source.read()) {
    for (const entry of entries) {
      const key = source.keyOf(entry);
      keysAreHandles ||= hasRedactedKey(key);
      drawn.push(isDrawn(key?.text ?? entry.json.toString()));
    }
    await pace.pause();
  }
  const table = tableOf(drawn.length);
  const kept = drawn.reduce((count, one) => count + Number(one), 0);

  const settings = { derivedKeys: keysAreHandles ? [`${TABLE}.${KEY}`] : [] };
  const redaction = await gather(source, table, { ...request, settings }, pace);
  const redact = createRedactor(source, table, redaction, hasRedactedKey);

  async function* keptEntries(): AsyncIterable<Entry[]> {
    let position = 0;
    for await (const entries of source.read()) {
      const batch = entries.filter(() => drawn[position++]).map(redact);
      yield batch;
      await pace.advance(table, batch.length);
    }
  }
  if (path !== undefined) {
    pace.begin("copying", kept);
    await source.write(path, keptEntries());
    pace.begin("finishing", 0);
  }

  const counts = { source: table.rows, drawn: kept, added: 0, dropped: 0, nulled: 0, kept };
  return {
    tables: [{ table: TABLE, mode: "drawn", redactions: redaction.describe(table), ...counts }],
    warnings: [...redaction.warnings, ...source.warnings],
  };
}

function checkSettings(settings: ForkSettings): void {
  for (const name of ["references", "owners", "keepAll", "exclude"] as const) {
    if (Object.keys(settings[name] ?? {}).length === 0) continue;
    throw invalidSetting(name, `A document collection has no tables for ${name}.`, "Remove it.");
  }
  for (const entry of settings.derivedKeys ?? []) {
    if (["key", `${TABLE}.key`].includes(foldName(entry))) continue;
    const problem = `"${entry}" in derivedKeys means nothing in a document collection.`;
    throw invalidSetting("derivedKeys", problem, `Write "${TABLE}.key" to replace every key.`);
  }
}

function createSampler({ key, sampleRate }: ForkRequest): (identity: string) => boolean {
  const draw = createDraw(key, TABLE, sampleRate);
  const fingerprinter = new Fingerprinter();
  const fingerprint = createFingerprints(1);
  return (identity) => {
    fingerprinter.text(identity);
    fingerprinter.write(fingerprint, 0);
    return draw(fingerprint, 0);
  };
}

function gather(
  source: Collection,
  table: Table,
  request: ForkRequest,
  pace: Pace,
): Promise<Redaction> {
  async function* read(_: Table, columns: readonly string[]): AsyncIterable<CellBatch> {
    pace.extend(table.rows);
    for await (const entries of source.read()) {
      yield {
        rows: entries.length,
        get: (row, column) =>
          columns[column] === KEY
            ? (source.keyOf(entries[row]!)?.text ?? null)
            : entries[row]!.json,
      };
      await pace.advance(table, entries.length);
    }
  }
  pace.begin("gathering", 0);
  return gatherRedaction({ tables: [table] }, request, read, { followsKeys: true });
}

/** A key within the JSON changes as any reference to it does. */
function createRedactor(
  source: Collection,
  table: Table,
  redaction: Redaction,
  hasRedactedKey: (key?: DocumentKey) => boolean,
): (entry: Entry) => Entry {
  const keyTransform = redaction.transformOf(table, KEY);
  const documentTransform = redaction.transformOf(table, DOCUMENT);
  const newKey = (key: string): string => (keyTransform?.(key) ?? key) as string;
  const keysAreHandles = redaction.describe(table).some(({ column }) => column === KEY);
  return (entry) => {
    const json = (documentTransform?.(entry.json) ?? entry.json) as Buffer;
    if (entry.name !== undefined) return { ...entry, json, name: newKey(entry.name) };

    const key = keysAreHandles ? source.keyOf(entry) : undefined;
    if (!key || !hasRedactedKey(key)) return { json, place: entry.place };
    // The key's member was deleted with the rest, but a document needs its key (PV-38).
    const rest = json.toString("utf8", 1);
    const comma = rest.trim() === "}" ? "" : ",";
    const restored = `{"${key.member}":"${newKey(key.text)}"${comma}${rest}`;
    return { json: Buffer.from(restored), place: entry.place };
  };
}
