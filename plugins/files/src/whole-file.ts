import { buffer } from "node:stream/consumers";
import type { FileInput } from "@holdfast/file-pipeline/plugin";

const MAX_SPARE_BYTES = 8 * 1024 * 1024;

/** Megabytes of new memory for each photo would make V8 collect its whole heap every few photos. */
let spare: Uint8Array | undefined;

/** The bytes are good until `use` resolves. Their memory then serves the next file. */
export async function withBytes<T>(
  file: FileInput,
  signal: AbortSignal,
  use: (bytes: Buffer) => Promise<T>,
): Promise<T> {
  signal.throwIfAborted();
  if (!file.readAll) return use(await buffer(await file.openRead()));
  const room = spare;
  spare = undefined;
  const bytes = await file.readAll(room);
  const result = await use(Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length));
  // Not after a failure, which may have left work that still reads them.
  const fitted = room !== undefined && room.length >= bytes.length;
  spare = fitted || bytes.length > MAX_SPARE_BYTES ? room : bytes;
  return result;
}
