/** Gathers pieces of a file in one buffer: a file may have millions, and a view of each is large. */
export class KeptBytes {
  readonly #file: Buffer;
  readonly #kept: Buffer;
  #length = 0;

  constructor(file: Buffer) {
    this.#file = file;
    this.#kept = Buffer.allocUnsafe(file.length);
  }

  get length(): number {
    return this.#length;
  }

  get bytes(): Buffer {
    return this.#kept.subarray(0, this.#length);
  }

  /** Pieces must not overlap. One may run past the end of the file. */
  keep(start: number, end: number): void {
    this.#length += this.#file.copy(this.#kept, this.#length, start, end);
  }
}
