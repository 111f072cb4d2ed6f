import type { Stats } from "node:fs";
import { type FileHandle, open } from "node:fs/promises";

import { isPlainObject } from "@holdfast/registry-core";

import { withoutMark } from "./bom.js";
import type { Collection, DocumentKey, Entry } from "./collection.js";
import { changed, parseDocument, readFailure } from "./errors.js";
import { atLine, ItemSplitter, LineSplitter } from "./splitters.js";

const CHUNK_BYTES = 128 * 1024;
/** The first of these that a document has is its key. */
const KEY_MEMBERS = ["_id", "id", "key"];

const LAYOUTS = {
  lines: { head: "", first: "", between: "\n", last: "\n", tail: "" },
  array: { head: "[", first: "\n  ", between: ",\n  ", last: "\n", tail: "]\n" },
  object: { head: "{", first: "\n  ", between: ",\n  ", last: "\n", tail: "}\n" },
};

const MEMBER_NAME = /^\{("[^"\\]*(?:\\.[^"\\]*)*")\s*:/;

/** `{"key":document}` as `["key",document]`. What is no member is left unbalanced. */
const asPair = (member: string): string => `${member.slice(0, -1).replace(MEMBER_NAME, "[$1,")}]`;

/** One file. It stays open, so a file that is replaced meanwhile is read as it was. */
export class FileCollection implements Collection {
  readonly warnings: readonly string[] = [];

  private constructor(
    private readonly path: string,
    private readonly file: FileHandle,
    private readonly opened: Stats,
    /** An array or an object: the first reading tells which. */
    private form: keyof typeof LAYOUTS,
  ) {}

  static async open(path: string, isLines: boolean): Promise<FileCollection> {
    const file = await open(path, "r");
    return new FileCollection(path, file, await file.stat(), isLines ? "lines" : "array");
  }

  async *read(): AsyncIterable<readonly Entry[]> {
    const splitter =
      this.form === "lines" ? new LineSplitter(this.path) : new ItemSplitter(this.path);
    for (let position = 0; position < this.opened.size;) {
      const chunk = await this.chunkAt(position);
      const entries = splitter.take(position === 0 ? withoutMark(chunk, this.path) : chunk);
      if (splitter instanceof ItemSplitter && splitter.isObject) this.form = "object";
      position += chunk.length;
      yield entries;
    }
    yield splitter.take();
  }

  keyOf({ json, place }: Entry): DocumentKey | undefined {
    const where = (): string => atLine(this.path, place);
    if (this.form === "object") {
      // As a pair, since an object with a new name each time is several times slower to parse.
      const [key] = parseDocument(json, where, asPair) as [string];
      return { text: key };
    }
    const document = parseDocument(json, where);
    if (!isPlainObject(document)) return undefined;
    for (const member of KEY_MEMBERS) {
      const held = document[member];
      // As MongoDB exports an id.
      const key = isPlainObject(held) ? held.$oid : held;
      if (typeof key === "string" || typeof key === "number") return { text: String(key), member };
    }
    return undefined;
  }

  async write(path: string, batches: AsyncIterable<readonly Entry[]>): Promise<void> {
    const layout = LAYOUTS[this.form];
    const between = Buffer.from(layout.between);
    let separator = Buffer.from(layout.first);
    const fork = await open(path, "wx", 0o600);
    try {
      await fork.writeFile(layout.head);
      for await (const entries of batches) {
        const parts: Buffer[] = [];
        for (const { json } of entries) {
          const text = this.form === "object" ? json.subarray(1, -1) : json;
          // A key that is itself a redacted field takes its document with it.
          if (text.length === 0) continue;
          parts.push(separator, text);
          separator = between;
        }
        await fork.writeFile(Buffer.concat(parts));
      }
      await fork.writeFile((separator === between ? layout.last : "") + layout.tail);
      await fork.sync();
    } finally {
      await fork.close();
    }
  }

  close(): Promise<void> {
    return this.file.close();
  }

  private async chunkAt(position: number): Promise<Buffer> {
    try {
      const buffer = Buffer.allocUnsafe(CHUNK_BYTES);
      const { bytesRead } = await this.file.read({ buffer, position });
      const { size, mtimeMs } = await this.file.stat();
      if (bytesRead === 0 || size !== this.opened.size || mtimeMs !== this.opened.mtimeMs) {
        throw changed(this.path);
      }
      return buffer.subarray(0, bytesRead);
    } catch (error) {
      throw readFailure(this.path, error);
    }
  }
}
