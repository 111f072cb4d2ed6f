/** For all of a host's temporary files together. */
export const MEMORY_BYTES: number = 32 * 1024 * 1024;
/** Few and far apart, since each move to the next is a copy. A larger file goes to disk. */
const CAPACITIES = [128 * 1024, 1024 * 1024, 8 * 1024 * 1024];

const EMPTY = Buffer.alloc(0);

/**
 * Lends buffers, and keeps one of each size for the next file. Megabytes of new ones for each upload
 * would make V8 collect its whole heap each time.
 */
export class MemoryPool {
  readonly #spares = new Map<number, Buffer>();
  #room: number;

  constructor(bytes: number) {
    this.#room = bytes;
  }

  /** Takes `smaller` back, and gives a buffer that begins with its first `used` bytes. */
  exchange(smaller: Buffer, used: number, capacity: number): Buffer | undefined {
    if (capacity - smaller.length > this.#room) return undefined;
    const larger = this.#spares.get(capacity) ?? Buffer.allocUnsafeSlow(capacity);
    this.#spares.delete(capacity);
    this.#room -= capacity;
    smaller.copy(larger, 0, 0, used);
    this.giveBack(smaller);
    return larger;
  }

  giveBack(buffer: Buffer): void {
    this.#room += buffer.length;
    this.#spares.set(buffer.length, buffer);
  }
}

/** Keeps one file off the disk for as long as it is small and the host has room. */
export class MemoryFile {
  readonly #pool: MemoryPool;
  #buffer: Buffer = EMPTY;
  #size = 0;

  constructor(pool: MemoryPool) {
    this.#pool = pool;
  }

  /** After `release`, what this gave may hold another file's bytes. */
  get bytes(): Buffer {
    return this.#buffer.subarray(0, this.#size);
  }

  /** Gives `false`, and keeps what it had, if the chunk does not fit. */
  append(chunk: Uint8Array): boolean {
    const size = this.#size + chunk.byteLength;
    if (size > this.#buffer.length) {
      const capacity = CAPACITIES.find((bytes) => bytes >= size) ?? Infinity;
      const larger = this.#pool.exchange(this.#buffer, this.#size, capacity);
      if (!larger) return false;
      this.#buffer = larger;
    }
    this.#buffer.set(chunk, this.#size);
    this.#size = size;
    return true;
  }

  release(): void {
    this.#pool.giveBack(this.#buffer);
    this.#buffer = EMPTY;
    this.#size = 0;
  }
}
