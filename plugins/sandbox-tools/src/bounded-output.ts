import { StringDecoder } from "node:string_decoder";

const HEAD_BYTES = 10_000;
const TAIL_BYTES = 20_000;

/** Keeps the start and the end of a stream, in constant memory. */
export class BoundedOutput {
  #head: Buffer = Buffer.alloc(0);
  #tail: Buffer = Buffer.alloc(0);
  #totalBytes = 0;

  add(chunk: Buffer): void {
    const room = HEAD_BYTES - this.#head.length;
    if (room > 0) this.#head = Buffer.concat([this.#head, chunk.subarray(0, room)]);
    const rest = chunk.subarray(room).subarray(-TAIL_BYTES);
    this.#tail = Buffer.concat([this.#tail, rest]).subarray(-TAIL_BYTES);
    this.#totalBytes += chunk.length;
  }

  get omittedBytes(): number {
    return this.#totalBytes - this.#head.length - this.#tail.length;
  }

  text(): string {
    if (this.omittedBytes === 0) return Buffer.concat([this.#head, this.#tail]).toString();
    // Both cuts may fall inside a character.
    const head = new StringDecoder().write(this.#head);
    const tail = this.#tail.toString().replace(/^\uFFFD{1,3}/, "");
    const note =
      `[${this.omittedBytes} of ${this.#totalBytes} bytes were cut here. ` +
      "To see them, send the output to a file and read that.]";
    return `${head}\n${note}\n${tail}`;
  }
}
