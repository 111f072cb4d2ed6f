import type { Stats } from "node:fs";
import { mkdir, open, readdir, rename, rmdir, stat, unlink } from "node:fs/promises";
import { dirname, join, resolve } from "node:path";
import { Readable } from "node:stream";
import {
  type ByteRange,
  type Files,
  HoldfastError,
  messageOf,
  type StoredFile,
} from "@holdfast/registry-core";
import { hasCode, ifPresent, syncDirectory } from "./disk.js";
import { checkedKey, checkedPrefix, checkedRange } from "./input.js";
import { namesOf, partOf } from "./names.js";
import { Staging } from "./staging.js";

/** Keeps files under `dir`, which is made by the first write. */
export function directoryFiles(dir: string): Files {
  return new DirectoryFiles(resolve(dir));
}

class DirectoryFiles implements Files {
  readonly #root: string;
  readonly #staging: Staging;

  constructor(root: string) {
    this.#root = root;
    this.#staging = new Staging(join(root, "tmp"));
  }

  async write(key: string, content: Uint8Array | AsyncIterable<Uint8Array>): Promise<StoredFile> {
    const path = this.#pathOf(key);
    try {
      const stats = await this.#staging.stage(content, (staged) => moveInto(staged, path));
      for (const dir of [...this.#directoriesAbove(path), this.#root]) await syncDirectory(dir);
      return fileOf(key, stats);
    } catch (error) {
      throw this.#explain(error);
    }
  }

  async read(key: string, range: ByteRange = {}): Promise<AsyncIterable<Uint8Array> | undefined> {
    const { start, end } = checkedRange(range);
    if (end <= start) return (await this.stat(key)) && Readable.from([]);
    // Opened now, so that a later write or delete cannot change what this read gives.
    const handle = await ifPresent(open(this.#pathOf(key), "r"));
    return handle?.createReadStream({ start, end: end - 1 });
  }

  async stat(key: string): Promise<StoredFile | undefined> {
    const stats = await ifPresent(stat(this.#pathOf(key)));
    return stats && fileOf(key, stats);
  }

  async *list(prefix: string): AsyncIterable<StoredFile> {
    yield* filesBelow(this.#root, Buffer.of(), Buffer.from(checkedPrefix(prefix)));
  }

  async delete(key: string): Promise<boolean> {
    const path = this.#pathOf(key);
    try {
      await unlink(path);
    } catch (error) {
      if (hasCode(error, "ENOENT")) return false;
      throw this.#explain(error);
    }
    await syncDirectory(dirname(path));
    await removeWhileEmpty(this.#directoriesAbove(path));
    return true;
  }

  #pathOf(key: string): string {
    return join(this.#root, ...namesOf(checkedKey(key)));
  }

  /** Innermost first, without the root. */
  #directoriesAbove(path: string): string[] {
    const dir = dirname(path);
    return dir === this.#root ? [] : [dir, ...this.#directoriesAbove(dir)];
  }

  #explain(cause: unknown): unknown {
    // The content's own errors, such as those of a file being copied, pass unchanged.
    const isOurs = (cause as NodeJS.ErrnoException | undefined)?.path?.startsWith(this.#root);
    if (!isOurs || !hasCode(cause, "EACCES", "EPERM", "EROFS", "ENOTDIR", "EEXIST")) return cause;
    const problem = `The directory ${this.#root} cannot be written (${messageOf(cause)}).`;
    return new HoldfastError("FILES_UNWRITABLE", problem, {
      remedy: "Make it writable, or choose another data directory.",
      cause,
    });
  }
}

async function moveInto(staged: string, path: string): Promise<void> {
  for (;;) {
    try {
      await mkdir(dirname(path), { recursive: true, mode: 0o700 });
      return await rename(staged, path);
    } catch (error) {
      // A delete may have removed the empty directory between the two steps.
      if (!hasCode(error, "ENOENT") || !(await ifPresent(stat(staged)))) throw error;
    }
  }
}

async function removeWhileEmpty(dirs: readonly string[]): Promise<void> {
  try {
    for (const dir of dirs) await rmdir(dir);
  } catch (error) {
    if (!hasCode(error, "ENOTEMPTY", "EEXIST", "ENOENT")) throw error;
  }
}

/** In key order. It enters only the directories that can hold a key with the prefix. */
async function* filesBelow(dir: string, above: Buffer, prefix: Buffer): AsyncIterable<StoredFile> {
  const parts = ((await ifPresent(readdir(dir))) ?? [])
    .flatMap((name) => partOf(name) ?? [])
    .sort((a, b) => a.bytes.compare(b.bytes));

  for (const { name, bytes, isFile } of parts) {
    const key = Buffer.concat([above, bytes]);
    if (isFile && startsWith(key, prefix)) {
      const stats = await ifPresent(stat(join(dir, name)));
      if (stats) yield fileOf(key.toString(), stats);
    } else if (!isFile && (startsWith(key, prefix) || startsWith(prefix, key))) {
      yield* filesBelow(join(dir, name), key, prefix);
    }
  }
}

function startsWith(bytes: Buffer, prefix: Buffer): boolean {
  return bytes.subarray(0, prefix.length).equals(prefix);
}

function fileOf(key: string, { size, mtimeMs }: Stats): StoredFile {
  return { key, size, writtenAt: Math.floor(mtimeMs) };
}
