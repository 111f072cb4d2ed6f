import { HoldfastError } from "@holdfast/registry-core";
import { LRUCache } from "lru-cache";
import type { FileContent, PublicFile } from "../types/service.js";
import type { FileMetadata } from "../types/wire.js";

/** No one result takes more than this share of the cache. */
const LARGEST_SHARE = 1 / 8;
/** A larger original costs little to read again, and would push out results that cost much. */
const LARGEST_ORIGINAL_BYTES = 1024 * 1024;
/** Counted for each entry, so that many tiny ones are bounded too. */
const ENTRY_OVERHEAD_BYTES = 1024;

export interface KeptContent {
  type: "bytes";
  bytes: Buffer;
  metadata: FileMetadata;
  original: boolean;
}

export type Content = FileContent | KeptContent;

/** One run of the access steps, and the requests that wait for it. */
interface Run {
  readonly content: Promise<Content>;
  readonly controller: AbortController;
  waiting: number;
  isStreamTaken: boolean;
}

/**
 * Keeps content by revision, so nothing in it is ever invalidated: after a change no request has
 * the old revision, and its entry is in time pushed out.
 */
export class ContentCache {
  readonly maxBytes: number;
  readonly #kept: LRUCache<string, KeptContent>;
  readonly #runs = new Map<string, Run>();
  /** Of content that is being read into memory. It has the same bound as what is kept. */
  #fillingBytes = 0;

  constructor(maxBytes: number) {
    this.maxBytes = maxBytes;
    this.#kept = new LRUCache({
      maxSize: Math.max(maxBytes, 1),
      sizeCalculation: ({ bytes }) => bytes.length + ENTRY_OVERHEAD_BYTES,
    });
  }

  get(file: PublicFile): KeptContent | undefined {
    return file.cacheable ? this.#kept.get(keyOf(file)) : undefined;
  }

  /** Requests that come together share one run, which stops if they all leave. */
  async load(file: PublicFile, signal: AbortSignal): Promise<Content> {
    signal.throwIfAborted();
    if (!file.cacheable) return file.open({ signal });

    const key = keyOf(file);
    const run = this.#runs.get(key) ?? this.#start(key, file);
    const leave = (): void => {
      if (--run.waiting > 0) return;
      this.#forget(key, run);
      run.controller.abort(signal.reason);
    };
    run.waiting++;
    signal.addEventListener("abort", leave);
    const content = await run.content.finally(() => signal.removeEventListener("abort", leave));
    if (content.type !== "stream") return content;

    // It was too large to keep, and only one request can read a stream.
    if (run.isStreamTaken) return file.open({ signal });
    run.isStreamTaken = true;
    return content;
  }

  #start(key: string, file: PublicFile): Run {
    const controller = new AbortController();
    const content = this.#fill(file, controller.signal).finally(() => this.#forget(key, run));
    const run: Run = { content, controller, waiting: 0, isStreamTaken: false };
    this.#runs.set(key, run);
    return run;
  }

  #forget(key: string, run: Run): void {
    if (this.#runs.get(key) === run) this.#runs.delete(key);
  }

  async #fill(file: PublicFile, signal: AbortSignal): Promise<Content> {
    const content = await file.open({ signal });
    if (content.type === "redirect") return content;
    const { stream, metadata, original } = content;
    const size = metadata.byteSize;
    if (size === null || size > this.#roomFor(original)) return content;

    this.#fillingBytes += size;
    try {
      const bytes = await readExactly(stream, size);
      const kept: KeptContent = { type: "bytes", bytes, metadata, original };
      this.#kept.set(keyOf(file), kept);
      return kept;
    } finally {
      this.#fillingBytes -= size;
    }
  }

  #roomFor(isOriginal: boolean): number {
    const room = Math.min(this.maxBytes * LARGEST_SHARE, this.maxBytes - this.#fillingBytes);
    return isOriginal ? Math.min(room, LARGEST_ORIGINAL_BYTES) : room;
  }
}

function keyOf({ id, revision }: PublicFile): string {
  return `${id} ${revision}`;
}

async function readExactly(stream: ReadableStream<Uint8Array>, size: number): Promise<Buffer> {
  // Not from the shared pool, of which a small entry would keep a whole slab alive.
  const bytes = Buffer.allocUnsafeSlow(size);
  let filled = 0;
  for await (const chunk of stream) {
    if (filled + chunk.length > size) throw wrongSize(size);
    bytes.set(chunk, filled);
    filled += chunk.length;
  }
  if (filled < size) throw wrongSize(size);
  return bytes;
}

export function wrongSize(size: number): HoldfastError {
  const problem = `The storage did not give the ${size} bytes that the file should have.`;
  return new HoldfastError("PLUGIN_INVALID_DATA", problem);
}
