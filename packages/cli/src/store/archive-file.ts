import { randomUUID } from "node:crypto";
import { type FileHandle, open, unlink, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { addAbortSignal, Readable } from "node:stream";
import type { ArchiveSource } from "@holdfast/host/backup";
import { HoldfastError, messageOf } from "@holdfast/registry-core";

const STDIN = "-";
const CHUNK_BYTES = 64 * 1024;

/** An archive that can be read twice. One from a pipe is kept in a temporary file meanwhile. */
export async function openArchive(
  file: string,
  signal: AbortSignal | undefined,
): Promise<ArchiveSource & AsyncDisposable> {
  const handle = file === STDIN ? await spool(stdin(), signal) : await openFile(file, signal);
  return {
    name: file === STDIN ? "The input" : resolve(file),
    open: () => Readable.from(chunksOf(handle), { objectMode: false }),
    [Symbol.asyncDispose]: () => handle.close(),
  };
}

function stdin(): Readable {
  if (!process.stdin.isTTY) return process.stdin;
  const remedy = "Name a file, or pipe one in.";
  throw new HoldfastError("USAGE", "An archive is not read from a terminal.", { remedy });
}

async function openFile(file: string, signal: AbortSignal | undefined): Promise<FileHandle> {
  const handle = await open(file).catch((cause: NodeJS.ErrnoException) => {
    if (cause.code !== "ENOENT") throw unreadable(file, messageOf(cause));
    throw new HoldfastError("FILE_NOT_FOUND", `${resolve(file)} does not exist.`);
  });
  const stats = await handle.stat();
  if (stats.isFile()) return handle;
  if (stats.isFIFO()) return spool(handle.createReadStream(), signal);
  await handle.close();
  throw unreadable(file, stats.isDirectory() ? "it is a folder" : "it is no file");
}

function unreadable(file: string, reason: string): HoldfastError {
  return new HoldfastError("BACKUP_UNREADABLE", `${resolve(file)} cannot be read (${reason}).`);
}

async function spool(input: Readable, signal: AbortSignal | undefined): Promise<FileHandle> {
  const path = join(tmpdir(), `holdfast-import-${randomUUID()}`);
  let handle: FileHandle | undefined;
  try {
    handle = await open(path, "wx+", 0o600);
    // Without a name, it goes with the process, however that ends.
    await unlink(path);
    await writeFile(handle, signal ? addAbortSignal(signal, input) : input);
    return handle;
  } catch (cause) {
    await handle?.close();
    const problem = `The archive cannot be kept in ${tmpdir()} (${messageOf(cause)}).`;
    const remedy = "Import it from a file, or set TMPDIR to a folder with room for it.";
    throw new HoldfastError("WRITE_FAILED", problem, { remedy, cause });
  }
}

/** A stream of the handle's own would close it when it is destroyed. */
async function* chunksOf(handle: FileHandle): AsyncGenerator<Buffer> {
  for (let position = 0; ;) {
    const { buffer, bytesRead } = await handle.read(Buffer.alloc(CHUNK_BYTES), { position });
    if (bytesRead === 0) return;
    position += bytesRead;
    yield buffer.subarray(0, bytesRead);
  }
}
