import { pipeline, type Readable } from "node:stream";
import { text } from "node:stream/consumers";
import { createGunzip } from "node:zlib";
import { HoldfastError, isHoldfastError, isPlainObject, messageOf } from "@holdfast/registry-core";
import {
  ARCHIVE_FORMAT,
  LARGEST_TEXT_BYTES,
  MANIFEST,
  type Manifest,
  placeOf,
  recordIn,
  RECORDS,
  type ShelvedFile,
  SUMMARY,
  type Summary,
} from "./format.js";
import { tarEntries, type TarEntry } from "./tar.js";
import type { RawRecord } from "./transfer.js";

export interface ArchiveSource {
  /** For messages. */
  readonly name: string;
  /** Gives the archive from its start, each time. */
  open(): Readable;
}

export type ArchivePart =
  | { type: "manifest"; manifest: Manifest }
  | { type: "file"; shelf: string; file: ShelvedFile; content: AsyncIterable<Uint8Array> }
  | { type: "records"; records: RawRecord[] }
  | { type: "summary"; summary: Summary };

/** The summary comes only once the archive has been read to its end, and found whole. */
export async function* readArchive(source: ArchiveSource): AsyncGenerator<ArchivePart> {
  const bytes = pipeline(source.open(), createGunzip({ chunkSize: 64 * 1024 }), () => {});
  const entries = tarEntries(bytes);
  let isOurs = false;
  try {
    const first = await entries.next();
    if (first.done || first.value.path !== MANIFEST) throw foreign(source);
    isOurs = true;
    yield { type: "manifest", manifest: await manifestIn(first.value, source) };
    yield* partsAfterManifest(entries);
  } catch (error) {
    throw explain(error, source, isOurs);
  } finally {
    bytes.destroy();
  }
}

async function* partsAfterManifest(entries: AsyncIterable<TarEntry>): AsyncGenerator<ArchivePart> {
  const seen = { records: 0, copies: 0 };
  let lastKey = Buffer.of();
  let summary: Summary | undefined;
  for await (const entry of entries) {
    const { path, size, mode, content } = entry;
    if (!entry.isFile || summary) throw misplaced(path);
    if (path === SUMMARY) {
      summary = JSON.parse(await textOf(entry)) as Summary;
    } else if (path.startsWith(RECORDS)) {
      const records = (await textOf(entry)).trimEnd().split("\n").map(recordIn);
      for (const record of records) {
        const key = Buffer.from(record.key);
        if (key.compare(lastKey) <= 0) throw new Error("its records are out of order");
        lastKey = key;
      }
      seen.records += records.length;
      yield { type: "records", records };
    } else {
      if (seen.records > 0) throw misplaced(path);
      seen.copies++;
      const { shelf, key } = placeOf(path);
      yield { type: "file", shelf, file: { key, size, mode }, content };
    }
  }
  const isWhole = summary?.records === seen.records && summary.copies === seen.copies;
  if (!summary || !isWhole || !Array.isArray(summary.withdrawn)) {
    throw new Error("some of its entries are missing");
  }
  yield { type: "summary", summary };
}

async function manifestIn(entry: TarEntry, source: ArchiveSource): Promise<Manifest> {
  const manifest = JSON.parse(await textOf(entry)) as Manifest;
  const { format, id, origin } = manifest;
  if (format > ARCHIVE_FORMAT) {
    const problem =
      `${source.name} was exported by a newer version of Holdfast: ` +
      `it has format ${format}, and this version reads up to format ${ARCHIVE_FORMAT}.`;
    throw new HoldfastError("BACKUP_TOO_NEW", problem, { remedy: "Upgrade Holdfast." });
  }
  if (format === ARCHIVE_FORMAT && typeof id === "string" && isPlainObject(origin)) return manifest;
  throw new Error("its manifest is malformed");
}

function textOf({ path, size, content }: TarEntry): Promise<string> {
  if (size > LARGEST_TEXT_BYTES) throw new Error(`its entry ${JSON.stringify(path)} is too large`);
  return text(content);
}

function misplaced(path: string): Error {
  return new Error(`its entry ${JSON.stringify(path)} does not belong there`);
}

function explain(cause: unknown, source: ArchiveSource, isOurs: boolean): HoldfastError {
  if (isHoldfastError(cause)) return cause;
  const { code, syscall } = cause as NodeJS.ErrnoException;
  if (syscall) {
    const problem = `${source.name} cannot be read (${messageOf(cause)}).`;
    return new HoldfastError("BACKUP_UNREADABLE", problem, { cause });
  }
  if (code === "Z_BUF_ERROR") {
    const remedy = "Copy it again, or use another backup.";
    return new HoldfastError("BACKUP_TRUNCATED", `${source.name} is cut short.`, { remedy, cause });
  }
  const isNoGzip = messageOf(cause) === "incorrect header check";
  if (!isOurs && (isNoGzip || code !== "Z_DATA_ERROR")) return foreign(source);
  // The parser's message would quote the records.
  return damaged(source, cause instanceof SyntaxError ? "its JSON is malformed" : messageOf(cause));
}

export function damaged({ name }: ArchiveSource, reason: string): HoldfastError {
  const remedy = "Copy it again, or use another backup.";
  return new HoldfastError("BACKUP_DAMAGED", `${name} is damaged: ${reason}.`, { remedy });
}

function foreign({ name }: ArchiveSource): HoldfastError {
  const remedy = "Give a file that `holdfast store export` wrote, as it wrote it.";
  return new HoldfastError("BACKUP_FOREIGN", `${name} is not a Holdfast backup.`, { remedy });
}
