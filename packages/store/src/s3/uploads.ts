import { createHash } from "node:crypto";
import type { Uploads } from "@holdfast/registry-core";
import { checkedKey, checkedPrefix, invalid } from "../files/input.js";
import { unless } from "./errors.js";
import { S3Objects } from "./objects.js";
import type { S3Options } from "./options.js";

/** With the longest prefix, this stays within S3's 1,024 bytes. */
const KEY_BYTES = 800;

/** The uploads port, in the folder `uploads/` of a bucket. Each file lies at its key, as it is. */
export function s3Uploads(options: S3Options): Uploads {
  const objects = new S3Objects(options, "uploads");
  return {
    async create(key, { writer: name, content, signal }) {
      // A header cannot hold every text.
      const writer = createHash("sha256").update(name).digest("hex");
      // A server may ignore the write's condition, or make a folder of a file that is in the way.
      const inTheWay = await Promise.all(pathsTo(checkedPath(key)).map((it) => objects.stat(it)));
      if (!inTheWay.some(Boolean)) {
        const size = await unless(412, objects.write(key, content, { writer, signal }));
        if (size !== undefined) return true;
      }
      return (await objects.writerOf(key)) === writer;
    },
    async write(key, content) {
      const size = await objects.write(checkedPath(key), content);
      return { key, size, writtenAt: (await objects.stat(key))?.writtenAt ?? Date.now() };
    },
    read: async (key, range) => objects.read(checkedPath(key), range),
    stat: async (key) => objects.stat(checkedPath(key)),
    delete: async (key) => objects.delete(checkedPath(key)),
    async *list(prefix, after) {
      yield* objects.list(checkedPrefix(prefix), after);
    },
  };
}

function checkedPath(key: string): string {
  const parts = checkedKey(key, KEY_BYTES).split("/");
  if (!parts.some((part) => ["", ".", ".."].includes(part))) return key;
  throw invalid("key", 'The key of an upload cannot have an empty, "." or ".." part.');
}

/** `a`, `a/b` and `a/b/c`, for `a/b/c`. */
function pathsTo(key: string): string[] {
  return key.split("/").map((_, index, parts) => parts.slice(0, index + 1).join("/"));
}
