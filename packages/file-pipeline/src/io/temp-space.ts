import { type FileHandle, mkdir, open, rm } from "node:fs/promises";
import { join } from "node:path";
import { HoldfastError, type Logger, messageOf, thisProcess } from "@holdfast/registry-core";
import { clearLeftovers, tempName } from "./leftovers.js";
import { type Bytes, chunksOf, discard, isStream } from "./streams.js";

/** Each read and write is a trip to the thread pool, which image work keeps busy. */
const BATCH_BYTES = 512 * 1024;

export interface TempFile {
  readonly path: string;
  readonly size: number;
  /** Harmless to repeat, and never rejects. */
  remove(): Promise<void>;
}

/** One host's temporary files, and the budget that they share. */
export class TempSpace {
  readonly #dir: string;
  readonly #budget: () => number;
  readonly #logger: Logger;
  readonly #maker = thisProcess();
  readonly #files = new Set<TempFile>();
  readonly #cleared: Promise<void>;
  #used = 0;

  constructor(dir: string, budget: () => number, logger: Logger) {
    this.#dir = dir;
    this.#budget = budget;
    this.#logger = logger;
    this.#cleared = clearLeftovers(dir).catch((error: unknown) => this.#warn(error));
  }

  /** A failure leaves nothing behind, and cancels the source. */
  async save(
    source: Bytes | AsyncIterable<Uint8Array>,
    maxBytes: number,
    signal: AbortSignal | undefined,
  ): Promise<TempFile> {
    const file = this.#newFile();
    let handle: FileHandle | undefined;
    try {
      await this.#cleared;
      await mkdir(this.#dir, { recursive: true, mode: 0o700 });
      handle = await open(file.path, "wx", 0o600);
      const batch = Buffer.allocUnsafeSlow(BATCH_BYTES);
      let batched = 0;
      for await (const chunk of chunksOf(source, signal)) {
        const size = file.size + chunk.byteLength;
        if (size > maxBytes) throw tooLarge(maxBytes, "maxUploadBytes");
        if (size > this.#budget()) throw tooLarge(this.#budget(), "maxTempBytes");
        if (this.#used + chunk.byteLength > this.#budget()) throw full();
        this.#used += chunk.byteLength;
        file.size = size;
        if (batched + chunk.byteLength <= BATCH_BYTES) {
          batch.set(chunk, batched);
          batched += chunk.byteLength;
        } else {
          await handle.writeFile(batch.subarray(0, batched));
          await handle.writeFile(chunk);
          batched = 0;
        }
      }
      await handle.writeFile(batch.subarray(0, batched));
      await handle.close();
      return file;
    } catch (error) {
      if (isStream(source)) discard(source, error);
      await handle?.close().catch((failure: unknown) => this.#warn(failure));
      await file.remove();
      throw (error as NodeJS.ErrnoException | undefined)?.code === "ENOSPC" ? full() : error;
    }
  }

  async close(): Promise<void> {
    await this.#cleared;
    await Promise.all([...this.#files].map((file) => file.remove()));
  }

  #newFile(): TempFile & { size: number } {
    const file = {
      path: join(this.#dir, tempName(this.#maker)),
      size: 0,
      remove: async (): Promise<void> => {
        await rm(file.path, { force: true }).catch((error: unknown) => this.#warn(error));
        if (this.#files.delete(file)) this.#used -= file.size;
      },
    };
    this.#files.add(file);
    return file;
  }

  #warn(error: unknown): void {
    this.#logger.warn(`A temporary file could not be cleaned up: ${messageOf(error)}`);
  }
}

/** Opens the file at the first read, so a stream that nobody reads costs no descriptor. */
export function readTempFile({ path, size }: TempFile): Bytes {
  let opening: Promise<FileHandle> | undefined;
  let position = 0;
  const close = async (): Promise<void> => (await opening)?.close();

  return new ReadableStream<Uint8Array>(
    {
      async pull(controller) {
        if (position === size) return controller.close();
        try {
          const handle = await (opening ??= open(path));
          const chunk = Buffer.allocUnsafeSlow(Math.min(BATCH_BYTES, size - position));
          const { bytesRead } = await handle.read(chunk, 0, chunk.length, position);
          if (bytesRead === 0) throw new Error("A temporary file was cut short.");
          position += bytesRead;
          if (position === size) await close();
          controller.enqueue(chunk.subarray(0, bytesRead));
        } catch (error) {
          await close();
          throw error;
        }
      },
      cancel: close,
    },
    { highWaterMark: 0 },
  );
}

function tooLarge(limit: number, setting: string): HoldfastError {
  return new HoldfastError("FILE_TOO_LARGE", `The file has more than ${limit} bytes.`, {
    remedy: `Use a smaller one, or raise files.limits.${setting}.`,
    details: { limit },
  });
}

function full(): HoldfastError {
  return new HoldfastError("TEMP_SPACE_FULL", "There is no room for more temporary files.", {
    remedy: "Try again shortly. If it lasts, free disk space or raise files.limits.maxTempBytes.",
    retryable: true,
  });
}
