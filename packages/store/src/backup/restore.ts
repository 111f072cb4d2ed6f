import { addFile, type Manifest, type Shelves, type Summary, type Totals } from "./format.js";
import { type ArchivePart, type ArchiveSource, damaged, readArchive } from "./read-archive.js";
import type { RawRecord } from "./transfer.js";

export interface CheckedArchive {
  readonly source: ArchiveSource;
  readonly manifest: Manifest;
  readonly summary: Summary;
}

export interface Destination {
  /** Where the files of an archive with this manifest go. */
  shelvesFor(manifest: Manifest): Shelves;
  signal?: AbortSignal | undefined;
  onProgress?: ((done: { files: number; records: number }) => void) | undefined;
}

/** Reads an archive to its end, and writes nothing. */
export async function checkArchive(
  source: ArchiveSource,
  destination: Destination,
  onRecord?: (record: RawRecord) => void,
): Promise<CheckedArchive> {
  let manifest: Manifest | undefined;
  let shelves: Shelves = {};
  for await (const part of partsOf(source, destination)) {
    if (part.type === "manifest") {
      manifest = part.manifest;
      shelves = destination.shelvesFor(manifest);
    } else if (part.type === "file") {
      const { shelf, file } = part;
      if (Object.hasOwn(shelves, shelf) && shelves[shelf]?.accepts(file.key)) continue;
      throw damaged(source, `its entry ${JSON.stringify(`${shelf}/${file.key}`)} has no place`);
    } else if (part.type === "records") {
      for (const record of part.records) onRecord?.(record);
    } else if (manifest) {
      return { source, manifest, summary: part.summary };
    }
  }
  throw damaged(source, "it has no summary");
}

/**
 * Writes the files, and then has `load` take the records. Files that are there already are
 * replaced, so until `load` has committed, it can all be done again.
 */
export async function restoreArchive(
  { source, manifest, summary }: CheckedArchive,
  destination: Destination,
  load: (records: AsyncIterable<RawRecord>) => Promise<void>,
): Promise<Totals> {
  const totals: Totals = { records: summary.records, files: {} };
  const shelves = destination.shelvesFor(manifest);
  const withdrawn = new Set(summary.withdrawn);
  const parts = partsOf(source, destination);

  async function* recordsFrom(first: ArchivePart | undefined): AsyncGenerator<RawRecord> {
    if (first?.type === "records") yield* first.records;
    for await (const part of parts) if (part.type === "records") yield* part.records;
  }

  try {
    let { value: part } = await parts.next();
    if (part?.type !== "manifest" || part.manifest.id !== manifest.id) throw changed(source);
    ({ value: part } = await parts.next());
    for (let copy = 0; part?.type === "file"; copy++) {
      const shelf = shelves[part.shelf];
      if (!shelf?.accepts(part.file.key)) throw changed(source);
      if (!withdrawn.has(copy)) {
        await shelf.write(part.file, part.content);
        addFile(totals, part.shelf, part.file.size);
      }
      ({ value: part } = await parts.next());
    }
    await load(recordsFrom(part));
    return totals;
  } finally {
    await parts.return(undefined);
  }
}

async function* partsOf(
  source: ArchiveSource,
  { signal, onProgress }: Destination,
): AsyncGenerator<ArchivePart, undefined> {
  const done = { files: 0, records: 0 };
  for await (const part of readArchive(source)) {
    signal?.throwIfAborted();
    if (part.type === "file") done.files++;
    if (part.type === "records") done.records += part.records.length;
    onProgress?.({ ...done });
    yield part;
  }
}

function changed(source: ArchiveSource): Error {
  return damaged(source, "it changed while it was being read");
}
