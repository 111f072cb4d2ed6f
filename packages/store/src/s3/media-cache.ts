import { mkdir, readdir, rm, stat, writeFile } from "node:fs/promises";
import { join } from "node:path";
import type { SavedMedia } from "@holdfast/registry-core";
import type { directoryMedia } from "../files/directory-media.js";
import { ifPresent } from "../files/disk.js";
import type { Content } from "./writing.js";

/** Whoever was given a path has this long to open it, even if the cache is over its size. */
const IN_USE_MS = 60_000;
/** Other processes may add to the same directory. */
const RECOUNT_MS = 10 * 60_000;
/** Leaves room, so that not every new copy needs a count. */
const TRIM_TO = 0.8;

/**
 * Local copies of media that the bucket has. Each has a mark, whose time is its last use. A file
 * with no mark is from before the bucket, has no other copy, and is never evicted.
 */
export class MediaCache {
  readonly #disk: ReturnType<typeof directoryMedia>;
  readonly #marks: string;
  readonly #maxBytes: number;
  #bytes = 0;
  #countedAt = -Infinity;
  #trimming: Promise<void> | undefined;

  constructor(disk: ReturnType<typeof directoryMedia>, maxBytes: number) {
    this.#disk = disk;
    this.#marks = join(disk.root, ".cached");
    this.#maxBytes = maxBytes;
  }

  /** The file, if this disk alone has it. */
  async original(id: string): Promise<SavedMedia | undefined> {
    return (await ifPresent(stat(this.#markOf(id)))) ? undefined : this.#disk.find(id);
  }

  async use(id: string): Promise<SavedMedia | undefined> {
    await this.#mark(id);
    return this.#disk.find(id);
  }

  async add(id: string, content: Content, size: number): Promise<SavedMedia> {
    // Before, so that no crash leaves a copy unmarked; and after, as the download may be long.
    await this.#mark(id);
    await this.#disk.put(id, content);
    await this.#mark(id);
    this.#bytes += size;
    if (this.#bytes > this.#maxBytes || Date.now() - this.#countedAt > RECOUNT_MS) {
      await (this.#trimming ??= this.#trim().finally(() => (this.#trimming = undefined)));
    }
    return { id, path: join(this.#disk.root, id), size };
  }

  /** Whether the disk had the file. */
  async drop(id: string): Promise<boolean> {
    const wasThere = await this.#disk.delete(id);
    await rm(this.#markOf(id), { force: true });
    return wasThere;
  }

  async #mark(id: string): Promise<void> {
    await mkdir(this.#marks, { recursive: true, mode: 0o700 });
    await writeFile(this.#markOf(id), "", { mode: 0o600 });
  }

  #markOf(id: string): string {
    return join(this.#marks, id.replace("/", "+"));
  }

  async #usedAt(id: string): Promise<number> {
    return (await ifPresent(stat(this.#markOf(id))))?.mtimeMs ?? 0;
  }

  async #trim(): Promise<void> {
    this.#countedAt = Date.now();
    const copies: { id: string; size: number; usedAt: number }[] = [];
    for (const name of await readdir(this.#marks)) {
      const id = name.replace("+", "/");
      const size = (await this.#disk.find(id))?.size ?? 0;
      copies.push({ id, size, usedAt: await this.#usedAt(id) });
    }
    this.#bytes = copies.reduce((sum, { size }) => sum + size, 0);
    if (this.#bytes <= this.#maxBytes) return;

    for (const { id, size } of copies.sort((a, b) => a.usedAt - b.usedAt)) {
      if (this.#bytes <= this.#maxBytes * TRIM_TO) return;
      if (Date.now() - (await this.#usedAt(id)) < IN_USE_MS) continue;
      await this.drop(id);
      this.#bytes -= size;
    }
  }
}
