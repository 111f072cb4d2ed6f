import { constants, type FileHandle, open } from "node:fs/promises";
import type { ReadResult } from "@holdfast/file-pipeline/plugin";
import { PluginError, retainStream } from "@holdfast/instance-services/plugin";
import { explained, ifPresent } from "./errors.js";
import { pathOf } from "./layout.js";

const CHUNK_BYTES = 256 * 1024;
// Without O_NONBLOCK, opening a named pipe would wait for ever.
const READ_FLAGS = constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK;

export async function readFileAt(
  root: string,
  key: string,
  signal: AbortSignal,
): Promise<ReadResult> {
  signal.throwIfAborted();
  const handle = await ifPresent(pathOf(root, key).then((path) => open(path, READ_FLAGS)));
  try {
    const stats = await handle?.stat();
    if (!handle || !stats?.isFile()) {
      throw new PluginError("NOT_FOUND", "The storage has no file under this key.");
    }
    const stream = retainStream(contentOf(handle, stats.size), () => handle.close(), signal);
    return { type: "stream", stream, byteSize: stats.size };
  } catch (error) {
    await handle?.close();
    throw error;
  }
}

function contentOf(handle: FileHandle, size: number): ReadableStream<Uint8Array> {
  let left = size;
  return new ReadableStream({
    async pull(controller) {
      const chunk = new Uint8Array(Math.min(left, CHUNK_BYTES));
      const { bytesRead } = await explained(handle.read(chunk, 0, chunk.length));
      if (bytesRead === 0 && left > 0) {
        throw new PluginError("INVALID_DATA", "The file was cut short while it was being read.");
      }
      if (bytesRead > 0) controller.enqueue(chunk.subarray(0, bytesRead));
      left -= bytesRead;
      if (left === 0) controller.close();
    },
  });
}
