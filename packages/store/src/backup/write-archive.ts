import { randomUUID } from "node:crypto";
import type { Writable } from "node:stream";
import { pipeline } from "node:stream/promises";
import { constants, createGzip } from "node:zlib";
import { Copies } from "./copies.js";
import {
  ARCHIVE_FORMAT,
  entryPathOf,
  lineOf,
  MANIFEST,
  type Manifest,
  PART_BYTES,
  RECORDS,
  type Shelves,
  SUMMARY,
  type Summary,
  type Totals,
} from "./format.js";
import { END_OF_TAR, tarEntry } from "./tar.js";
import type { RawRecord } from "./transfer.js";

/** Each chunk costs a trip to another thread and a write. */
const GZIP_CHUNK_BYTES = 256 * 1024;

type Bytes<Result = void> = AsyncGenerator<Uint8Array, Result>;

export interface ArchiveContents {
  origin: Manifest["origin"];
  /** A snapshot that is taken at its first read. */
  records: AsyncIterable<RawRecord>;
  shelves: Shelves;
  signal?: AbortSignal | undefined;
  onProgress?: ((done: { files: number; records: number }) => void) | undefined;
}

export interface WrittenArchive extends Totals {
  /** As `<shelf>/<key>`, the files that were still changing when they were last copied. */
  unsettled: string[];
}

/** Writes an archive of a deployment that may be running, and ends `out`. */
export async function writeArchive(
  contents: ArchiveContents,
  out: Writable,
): Promise<WrittenArchive> {
  using copies = new Copies();
  const writer = new ArchiveWriter(contents, copies);
  const gzip = createGzip({ level: constants.Z_BEST_SPEED, chunkSize: GZIP_CHUNK_BYTES });
  await pipeline(writer.bytes(), gzip, out, contents.signal ? { signal: contents.signal } : {});
  return { records: writer.records, files: copies.totals(), unsettled: writer.unsettled };
}

class ArchiveWriter {
  records = 0;
  unsettled: string[] = [];
  readonly #contents: ArchiveContents;
  readonly #copies: Copies;

  constructor(contents: ArchiveContents, copies: Copies) {
    this.#contents = contents;
    this.#copies = copies;
  }

  /**
   * Files have no snapshot. So the long copy comes first, and two short rounds on either side of
   * the records' snapshot bring it up to date. After the snapshot, a deletion no longer counts.
   */
  async *bytes(): Bytes {
    const { origin, records } = this.#contents;
    const createdAt = new Date().toISOString();
    const manifest: Manifest = { format: ARCHIVE_FORMAT, id: randomUUID(), createdAt, origin };
    yield* textEntry(MANIFEST, JSON.stringify(manifest));

    yield* this.#copyNewFiles();
    yield* this.#copyNewFiles();
    this.#copies.withdrawUnseen();
    const snapshot = records[Symbol.asyncIterator]();
    try {
      const first = await snapshot.next();
      yield* this.#copyNewFiles();
      yield* this.#recordParts(first, snapshot);
    } finally {
      await snapshot.return?.();
    }

    const { count: copies, withdrawn } = this.#copies;
    const summary: Summary = { records: this.records, copies, withdrawn };
    yield* textEntry(SUMMARY, JSON.stringify(summary));
    yield END_OF_TAR;
  }

  async *#copyNewFiles(): Bytes {
    this.#copies.beginRound();
    this.unsettled = [];
    for (const [name, shelf] of Object.entries(this.#contents.shelves)) {
      for await (const file of shelf.list()) {
        if (this.#copies.confirm(name, file)) continue;
        const content = await shelf.read(file.key);
        if (!content) continue;
        const size = yield* tarEntry({ ...file, path: entryPathOf(name, file.key) }, content);
        if (size < file.size) this.#copies.addSpoiled();
        const isSettled = size === file.size && this.#copies.add(name, file) === "new";
        if (!isSettled) this.unsettled.push(`${name}/${file.key}`);
        this.#report();
      }
    }
  }

  async *#recordParts(first: IteratorResult<RawRecord>, rest: AsyncIterator<RawRecord>): Bytes {
    let next = first;
    for (let part = 1; !next.done; part++) {
      let text = "";
      while (!next.done && text.length < PART_BYTES) {
        text += lineOf(next.value);
        this.records++;
        next = await rest.next();
      }
      yield* textEntry(`${RECORDS}${String(part).padStart(6, "0")}.jsonl`, text);
      this.#report();
    }
  }

  #report(): void {
    this.#contents.onProgress?.({ files: this.#copies.count, records: this.records });
  }
}

function textEntry(path: string, text: string): Bytes<number> {
  const bytes = Buffer.from(text);
  return tarEntry({ path, size: bytes.length }, [bytes]);
}
