import { type FileHandle, mkdir, open, rm } from "node:fs/promises";
import { join } from "node:path";
import { HoldfastError, type Logger, messageOf, thisProcess } from "@holdfast/registry-core";
import { clearLeftovers, tempName } from "./leftovers.js";
import { MEMORY_BYTES, MemoryFile, MemoryPool } from "./memory.js";
import { type Bytes, chunksOf, discard, isStream } from "./streams.js";

/** Each read and write is a trip to the thread pool, which image work keeps busy. */
const BATCH_BYTES = 512 * 1024;

export interface TempFile {
  readonly path: string;
  readonly size: number;
  /** All of it, if it is in memory and not at `path`. Keep no reference past `remove`. */
  readonly bytes: Buffer | undefined;
  /** Harmless to repeat, and never rejects. */
  remove(): Promise<void>;
}

type NewFile = { -readonly [Key in keyof TempFile]: TempFile[Key] };

/** One host's temporary files, and the budget that they share. */
export class TempSpace {
  readonly #dir: string;
  readonly #budget: () => number;
  readonly #logger: Logger;
  readonly #maker = thisProcess();
  readonly #files = new Set<TempFile>();
  readonly #cleared: Promise<void>;
  readonly #memory: MemoryPool;
  #used = 0;

  constructor(
    dir: string,
    budget: () => number,
    logger: Logger,
    memoryBytes: number = MEMORY_BYTES,
  ) {
    this.#dir = dir;
    this.#budget = budget;
    this.#logger = logger;
    this.#memory = new MemoryPool(memoryBytes);
    this.#cleared = clearLeftovers(dir).catch((error: unknown) => this.#warn(error));
  }

  /** A failure leaves nothing behind, and cancels the source. */
  async save(
    source: Bytes | AsyncIterable<Uint8Array>,
    maxBytes: number,
    signal: AbortSignal | undefined,
  ): Promise<TempFile> {
    const memory = new MemoryFile(this.#memory);
    const file = this.#newFile(memory);
    let disk: DiskWriter | undefined;
    try {
      await this.#cleared;
      for await (const chunk of chunksOf(source, signal)) {
        this.#count(file, chunk.byteLength, maxBytes);
        if (!disk && memory.append(chunk)) continue;
        if (!disk) {
          await mkdir(this.#dir, { recursive: true, mode: 0o700 });
          disk = new DiskWriter(await open(file.path, "wx", 0o600));
          await disk.append(memory.bytes);
          memory.release();
        }
        await disk.append(chunk);
      }
      if (disk) await disk.finish();
      else file.bytes = memory.bytes;
      return file;
    } catch (error) {
      if (isStream(source)) discard(source, error);
      await disk?.handle.close().catch((failure: unknown) => this.#warn(failure));
      await file.remove();
      throw (error as NodeJS.ErrnoException | undefined)?.code === "ENOSPC" ? full() : error;
    }
  }

  async close(): Promise<void> {
    await this.#cleared;
    await Promise.all([...this.#files].map((file) => file.remove()));
  }

  #count(file: NewFile, bytes: number, maxBytes: number): void {
    const size = file.size + bytes;
    if (size > maxBytes) throw tooLarge(maxBytes, "maxUploadBytes");
    if (size > this.#budget()) throw tooLarge(this.#budget(), "maxTempBytes");
    if (this.#used + bytes > this.#budget()) throw full();
    this.#used += bytes;
    file.size = size;
  }

  #newFile(memory: MemoryFile): NewFile {
    const file: NewFile = {
      path: join(this.#dir, tempName(this.#maker)),
      size: 0,
      bytes: undefined,
      remove: async (): Promise<void> => {
        const wasInMemory = file.bytes !== undefined;
        file.bytes = undefined;
        memory.release();
        if (!wasInMemory) {
          await rm(file.path, { force: true }).catch((error: unknown) => this.#warn(error));
        }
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

class DiskWriter {
  readonly handle: FileHandle;
  readonly #batch = Buffer.allocUnsafeSlow(BATCH_BYTES);
  #batched = 0;

  constructor(handle: FileHandle) {
    this.handle = handle;
  }

  async append(chunk: Uint8Array): Promise<void> {
    if (this.#batched + chunk.byteLength > BATCH_BYTES) {
      await this.#flush();
      return this.handle.writeFile(chunk);
    }
    this.#batch.set(chunk, this.#batched);
    this.#batched += chunk.byteLength;
  }

  async finish(): Promise<void> {
    await this.#flush();
    await this.handle.close();
  }

  async #flush(): Promise<void> {
    await this.handle.writeFile(this.#batch.subarray(0, this.#batched));
    this.#batched = 0;
  }
}

export function readTempFile(file: TempFile): Bytes {
  return file.bytes ? readMemory(file) : readDisk(file);
}

/** Into the start of `room`, or into a new buffer if it does not fit there. */
export async function copyTempFile(
  file: TempFile,
  room: Uint8Array | undefined,
  signal: AbortSignal,
): Promise<Uint8Array> {
  const target = room && room.length >= file.size ? room : Buffer.allocUnsafeSlow(file.size);
  if (file.bytes) {
    target.set(file.bytes);
  } else {
    let filled = 0;
    for await (const chunk of chunksOf(readDisk(file), signal)) {
      target.set(chunk, filled);
      filled += chunk.length;
    }
  }
  return target.subarray(0, file.size);
}

/** Gives a copy, since a reader may change what it gets. */
function readMemory(file: TempFile): Bytes {
  return new ReadableStream<Uint8Array>(
    {
      pull(controller) {
        const { bytes } = file;
        if (!bytes) throw new Error("A temporary file was read after its removal.");
        const copy = Buffer.allocUnsafeSlow(bytes.length);
        if (bytes.copy(copy) > 0) controller.enqueue(copy);
        controller.close();
      },
    },
    { highWaterMark: 0 },
  );
}

/** Opens the file at the first read, so a stream that nobody reads costs no descriptor. */
function readDisk({ path, size }: TempFile): Bytes {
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
