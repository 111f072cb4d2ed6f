import { Readable } from "node:stream";
import type { Connection, Submittable } from "pg";
import { int32At } from "../../fork/redaction/bytes.js";

const COPY_OUT_RESPONSE = 0x48;
const COPY_DATA = 0x64;
/** A notice, a changed setting or a notification, any of which may come between rows. */
const ASIDES = [0x4e, 0x53, 0x41];
/** A message's type, then its length. */
const HEADER = 5;
/** Below this, a loop moves bytes sooner than a call does. */
const SHORT = 48;

/**
 * The data of a `COPY ... TO STDOUT`. The server frames every row as a message, and `pg` and
 * `pg-copy-streams` make several objects for each, which cost more than all else in a scan of keys.
 * So this borrows the socket until the rows end, and closes up each chunk's data in place.
 */
export class CopyOut extends Readable implements Submittable {
  private readonly sql: string;
  /** While the socket is borrowed. */
  private loan: { socket: Readable; parser: (chunk: Buffer) => void } | undefined;
  /** The start of a header that the last chunk cut. */
  private partial: Buffer | undefined;
  private bytesLeft = 0;
  private inData = false;

  constructor(sql: string) {
    super();
    this.sql = sql;
  }

  submit(connection: Connection): void {
    const socket = connection.stream;
    const parser = socket.listeners("data")[0] as (chunk: Buffer) => void;
    socket.off("data", parser).on("data", this.onData);
    this.loan = { socket, parser };
    (connection as Connection & { query(sql: string): void }).query(this.sql);
  }

  override _read(): void {
    this.loan?.socket.resume();
  }

  handleCommandComplete(): void {}

  handleReadyForQuery(): void {
    this.push(null);
  }

  handleError(error: Error): void {
    this.destroy(error);
  }

  private readonly onData = (received: Buffer): void => {
    const chunk = this.partial ? Buffer.concat([this.partial, received]) : received;
    const { read, written } = this.unframe(chunk);
    const rest = chunk.subarray(read);
    const { socket, parser } = this.loan!;
    const wantsMore = written === 0 || this.push(chunk.subarray(0, written));
    if (rest.length < HEADER) {
      this.partial = rest.length > 0 ? rest : undefined;
      if (!wantsMore) socket.pause();
      return;
    }
    // The end of the rows or an error, which `pg` reads itself.
    this.loan = undefined;
    socket.off("data", this.onData).on("data", parser);
    parser(rest);
  };

  /** Moves the rows' bytes to the chunk's start. It stops at a cut header, or when the rows end. */
  private unframe(chunk: Buffer): { read: number; written: number } {
    let { bytesLeft, inData } = this;
    let read = 0;
    let written = 0;
    for (;;) {
      const end = Math.min(read + bytesLeft, chunk.length);
      bytesLeft -= end - read;
      if (inData && end - read < SHORT) {
        while (read < end) chunk[written++] = chunk[read++]!;
      } else if (inData) {
        chunk.copyWithin(written, read, end);
        written += end - read;
      }
      read = end;
      if (chunk.length - read < HEADER) break;

      const type = chunk[read]!;
      inData = type === COPY_DATA;
      if (!inData && type !== COPY_OUT_RESPONSE && !ASIDES.includes(type)) {
        break;
      }
      bytesLeft = int32At(chunk, read + 1) - (HEADER - 1);
      read += HEADER;
    }
    this.bytesLeft = bytesLeft;
    this.inData = inData;
    return { read, written };
  }
}
