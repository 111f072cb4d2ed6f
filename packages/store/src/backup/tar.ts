// The `tar` package, driven by async iterators, so that only one chunk is in memory at a time.
import { Header, Parser, Pax, type ReadEntry } from "tar";

const BLOCK = 512;
const ZEROS = Buffer.alloc(64 * 1024);

export interface TarEntry {
  readonly path: string;
  readonly size: number;
  readonly mode: number;
  readonly isFile: boolean;
  /** It can be read only until the next entry is asked for. */
  readonly content: AsyncIterable<Buffer>;
}

export const END_OF_TAR: Buffer = Buffer.alloc(2 * BLOCK);

/** Content is cut or padded to `size`. Returns how many of those bytes were the content's own. */
export async function* tarEntry(
  { path, size, mode = 0o600 }: { path: string; size: number; mode?: number | undefined },
  content: AsyncIterable<Uint8Array> | Iterable<Uint8Array>,
): AsyncGenerator<Uint8Array, number> {
  const header = new Header({ path, size, mode, type: "File", mtime: new Date() });
  const block = Buffer.alloc(BLOCK);
  if (header.encode(block)) yield new Pax({ path, size }).encode();
  yield block;

  let written = 0;
  for await (const chunk of content) {
    const part = chunk.subarray(0, size - written);
    written += part.length;
    if (part.length > 0) yield part;
    if (part.length < chunk.length) break;
  }
  const padded = Math.ceil(size / BLOCK) * BLOCK;
  for (let at = written; at < padded; at += ZEROS.length) yield ZEROS.subarray(0, padded - at);
  return written;
}

export async function* tarEntries(bytes: AsyncIterable<Buffer>): AsyncGenerator<TarEntry> {
  const events = parse(bytes);
  let next = await events.next();

  async function* content(): AsyncGenerator<Buffer> {
    while (!next.done && Buffer.isBuffer(next.value)) {
      const chunk = next.value;
      next = await events.next();
      yield chunk;
    }
  }

  try {
    while (!next.done) {
      const event = next.value;
      next = await events.next();
      if (Buffer.isBuffer(event)) continue;
      const { path, size, mode = 0o600, type } = event;
      yield { path, size, mode, isFile: type === "File", content: content() };
    }
  } finally {
    await events.return(undefined);
  }
}

/** Each entry, followed by its content. */
async function* parse(bytes: AsyncIterable<Buffer>): AsyncGenerator<ReadEntry | Buffer> {
  const events: (ReadEntry | Buffer)[] = [];
  let failure: Error | undefined;
  const parser = new Parser({
    strict: true,
    onReadEntry(entry) {
      events.push(entry);
      entry.on("data", (chunk: Buffer) => events.push(chunk));
    },
  });
  parser.on("error", (error: Error) => (failure ??= error));

  for await (const chunk of bytes) {
    parser.write(chunk);
    yield* events.splice(0);
    if (failure) throw failure;
  }
  parser.end();
  yield* events.splice(0);
  if (failure) throw failure;
}
