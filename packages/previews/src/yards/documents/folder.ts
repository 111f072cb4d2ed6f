import { mkdir, readdir, readFile, stat, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";

import { withoutMark } from "./bom.js";
import { type Collection, type DocumentKey, type Entry, LARGEST_DOCUMENT } from "./collection.js";
import { changed, parseDocument, readFailure, tooLarge } from "./errors.js";

const EXTENSION = ".json";
const FILES_AT_ONCE = 16;

/** A folder of `.json` files, at any depth. A file's key is its path there, less the extension. */
export class FolderCollection implements Collection {
  readonly warnings: string[] = [];
  private readonly files: string[] = [];
  /** Each file's size and time when it was first read. */
  private readonly versions: string[] = [];

  private constructor(private readonly path: string) {}

  static async open(path: string): Promise<FolderCollection> {
    const folder = new FolderCollection(path);
    const others = await folder.list("");
    folder.files.sort();
    if (others > 0) {
      folder.warnings.push(`Left out, as links or not ${EXTENSION} files: ${others}.`);
    }
    return folder;
  }

  async *read(): AsyncIterable<readonly Entry[]> {
    for (let first = 0; first < this.files.length; first += FILES_AT_ONCE) {
      const files = this.files.slice(first, first + FILES_AT_ONCE);
      yield await Promise.all(files.map((file, at) => this.readEntry(file, first + at)));
    }
  }

  keyOf({ json, place, name }: Entry): DocumentKey {
    parseDocument(json, () => this.describe(place));
    return { text: name! };
  }

  async write(path: string, batches: AsyncIterable<readonly Entry[]>): Promise<void> {
    await mkdir(path, { mode: 0o700 });
    for await (const entries of batches) {
      for (const { json, place, name } of entries) {
        const file = join(path, name! + this.files[place]!.slice(-EXTENSION.length));
        if (name!.includes("/")) await mkdir(dirname(file), { recursive: true, mode: 0o700 });
        await writeFile(file, json, { flag: "wx", mode: 0o600 });
      }
    }
  }

  async close(): Promise<void> {}

  /** Returns how many entries it left out, not counting hidden ones such as `.git`. */
  private async list(prefix: string): Promise<number> {
    let others = 0;
    for (const entry of await readdir(join(this.path, prefix), { withFileTypes: true })) {
      if (entry.name.startsWith(".")) continue;
      const isDocument = entry.isFile() && entry.name.toLowerCase().endsWith(EXTENSION);
      if (isDocument) this.files.push(prefix + entry.name);
      else others += entry.isDirectory() ? await this.list(`${prefix}${entry.name}/`) : 1;
    }
    return others;
  }

  /** By its number, since its name is a key and may hold a redacted value. */
  private describe(place: number): string {
    return `File ${place + 1} of ${this.path}, counting ${EXTENSION} files in order of path,`;
  }

  private async readEntry(file: string, place: number): Promise<Entry> {
    const path = join(this.path, file);
    try {
      const before = await stat(path);
      if (before.size > LARGEST_DOCUMENT) throw tooLarge(this.describe(place));
      this.versions[place] ??= `${before.size}@${before.mtimeMs}`;
      const bytes = await readFile(path);
      const after = await stat(path);
      if (this.versions[place] !== `${after.size}@${after.mtimeMs}`) throw changed(this.path);
      const json = withoutMark(bytes, this.describe(place));
      return { json, place, name: file.slice(0, -EXTENSION.length) };
    } catch (error) {
      const isGone = (error as NodeJS.ErrnoException).code === "ENOENT";
      throw isGone ? changed(this.path) : readFailure(this.path, error);
    }
  }
}
