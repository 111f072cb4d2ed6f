import { lstat, mkdir, open, rm } from "node:fs/promises";
import { dirname, join, resolve } from "node:path";
import { keyProblem } from "./keys.js";
import { pluginError } from "./plugin-error.js";
import { chunksOf } from "./streams.js";

/** Gives the key back if it is valid, and throws `INVALID_INPUT` if not. */
export function logicalKey(key: string): string {
  const problem = keyProblem(key);
  if (problem) throw pluginError("INVALID_INPUT", `The key ${problem}.`);
  return key;
}

/** The absolute location of a key under `root`. A valid key cannot lead out of it. */
export function contained(root: string, key: string): string {
  return resolve(root, logicalKey(key));
}

/** As `contained`, and also refuses a symbolic link below `root`, which itself may be one. */
export async function safePath(root: string, key: string, createParents = false): Promise<string> {
  const path = contained(root, key);
  let reached = resolve(root);
  for (const segment of key.split("/")) {
    reached = join(reached, segment);
    const found = await lstat(reached).catch(undefinedIfMissing);
    if (!found) break;
    if (found.isSymbolicLink()) {
      throw pluginError("INVALID_INPUT", `The key "${key}" leads through a symbolic link.`);
    }
  }
  if (createParents) await mkdir(dirname(path), { recursive: true });
  return path;
}

/**
 * Writes a file that must not exist yet, syncs it, and gives its size. Throws `RESOURCE_LIMIT`
 * past `limit` bytes. A failure cancels the stream and removes what was written.
 */
export async function writeStream(
  path: string,
  stream: ReadableStream<Uint8Array>,
  limit: number,
  signal?: AbortSignal,
): Promise<number> {
  const file = await open(path, "wx").catch((error: unknown) => {
    stream.cancel(error).catch(() => {});
    throw error;
  });
  try {
    let size = 0;
    for await (const chunk of chunksOf(stream, signal)) {
      size += chunk.byteLength;
      if (size > limit) throw pluginError("RESOURCE_LIMIT", `The file is over ${limit} bytes.`);
      await file.writeFile(chunk);
    }
    await file.sync();
    return size;
  } catch (error) {
    await remove(path);
    throw error;
  } finally {
    await file.close();
  }
}

/** Removes a file, if there is one. */
export function remove(path: string): Promise<void> {
  return rm(path, { force: true });
}

function undefinedIfMissing(error: NodeJS.ErrnoException): undefined {
  if (error.code !== "ENOENT" && error.code !== "ENOTDIR") throw error;
  return undefined;
}
