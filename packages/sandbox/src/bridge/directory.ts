import { constants } from "node:fs";
import { type FileHandle, lstat, mkdir, open } from "node:fs/promises";
import { errnoError, errnoOf, type Place } from "./operations.js";

const { O_RDONLY, O_DIRECTORY, O_NOFOLLOW } = constants;

/**
 * The path of an entry in an open directory, wherever that directory is by now. Node has no
 * `openat`; Linux's `/proc/self/fd` does the same job.
 */
export function entryIn(directory: FileHandle, name: string | Buffer): Buffer {
  return Buffer.concat([Buffer.from(`/proc/self/fd/${directory.fd}/`), Buffer.from(name)]);
}

export async function enter(entry: Buffer): Promise<FileHandle> {
  try {
    return await open(entry, O_RDONLY | O_DIRECTORY | O_NOFOLLOW);
  } catch (error) {
    const isLink = errnoOf(error) === "ENOTDIR" && (await lstat(entry)).isSymbolicLink();
    throw isLink ? errnoError("ELOOP") : error;
  }
}

export async function closing<T>(
  file: FileHandle,
  work: (file: FileHandle) => Promise<T>,
): Promise<T> {
  try {
    return await work(file);
  } finally {
    await file.close();
  }
}

/** The root is the operator's choice and may be a symlink. Nothing below it may. */
export async function openDirectory({ root, names }: Place, create = false): Promise<FileHandle> {
  let directory = await open(root, O_RDONLY | O_DIRECTORY);
  for (const name of names) {
    directory = await closing(directory, async (parent) => {
      if (create) await mkdir(entryIn(parent, name)).catch(ignore("EEXIST"));
      return enter(entryIn(parent, name));
    });
  }
  return directory;
}

/** Does `work` on the place's entry, while its parent is held open. */
export async function atEntry<T>(
  { root, names }: Place,
  work: (entry: Buffer, parent: FileHandle) => Promise<T>,
  createParents = false,
): Promise<T> {
  const parent = await openDirectory({ root, names: names.slice(0, -1) }, createParents);
  return closing(parent, () => work(entryIn(parent, names.at(-1) ?? "."), parent));
}

export function ignore(...errnos: string[]): (error: unknown) => undefined {
  return (error) => {
    if (!errnos.includes(errnoOf(error) ?? "")) throw error;
  };
}
