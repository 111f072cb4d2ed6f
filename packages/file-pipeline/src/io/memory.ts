/** For all of a host's temporary files together. */
export const MEMORY_BYTES: number = 32 * 1024 * 1024;
/** Few and far apart, since each move to the next is a copy. A larger file goes to disk. */
const CAPACITIES = [128 * 1024, 1024 * 1024, 8 * 1024 * 1024];

/** Keeps one file off the disk for as long as it is small and the host has room. */
export class MemoryFile {
  readonly #room: { bytes: number };
  #buffer = Buffer.alloc(0);
  #size = 0;

  /** `room` is what is left for all files, and this one takes its share out of it. */
  constructor(room: { bytes: number }) {
    this.#room = room;
  }

  get bytes(): Buffer {
    return this.#buffer.subarray(0, this.#size);
  }

  /** Gives `false`, and keeps what it had, if the chunk does not fit. */
  append(chunk: Uint8Array): boolean {
    const size = this.#size + chunk.byteLength;
    if (size > this.#buffer.length && !this.#growTo(size)) return false;
    this.#buffer.set(chunk, this.#size);
    this.#size = size;
    return true;
  }

  release(): void {
    this.#room.bytes += this.#buffer.length;
    this.#buffer = Buffer.alloc(0);
    this.#size = 0;
  }

  #growTo(size: number): boolean {
    const capacity = CAPACITIES.find((bytes) => bytes >= size) ?? Infinity;
    const more = capacity - this.#buffer.length;
    if (more > this.#room.bytes) return false;
    const larger = Buffer.allocUnsafeSlow(capacity);
    larger.set(this.bytes);
    this.#buffer = larger;
    this.#room.bytes -= more;
    return true;
  }
}
