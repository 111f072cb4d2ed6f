import type { Files, StoredFile } from "@holdfast/registry-core";
import { directoryFiles } from "../files/directory-files.js";
import { checkedKey, checkedPrefix } from "../files/input.js";
import { layeredFiles } from "../files/layered-files.js";
import { FILE_KEY_BYTES } from "../limits.js";
import { keyOf, objectNameOf } from "./names.js";
import { S3Objects } from "./objects.js";
import type { S3Options } from "./options.js";

export interface S3FilesOptions extends S3Options {
  /** Where `directoryFiles` kept files before. They stay readable, and nothing new goes there. */
  earlierDir?: string | undefined;
}

/** The files port, in the folder `files/` of a bucket. */
export function s3Files(options: S3FilesOptions): Files {
  const objects = new S3Objects(options, "files");
  const nameOf = (key: string): string => objectNameOf(checkedKey(key));

  async function stat(key: string): Promise<StoredFile | undefined> {
    const found = await objects.stat(nameOf(key));
    return found && { ...found, key };
  }

  const files: Files = {
    stat,
    async write(key, content) {
      const size = await objects.write(nameOf(key), content);
      return { key, size, writtenAt: (await stat(key))?.writtenAt ?? Date.now() };
    },
    read: async (key, range) => objects.read(nameOf(key), range),
    delete: async (key) => objects.delete(nameOf(key)),
    async *list(prefix) {
      if (Buffer.byteLength(checkedPrefix(prefix)) > FILE_KEY_BYTES) return;
      for await (const found of objects.list(objectNameOf(prefix))) {
        const key = keyOf(found.key);
        if (key !== undefined) yield { ...found, key };
      }
    },
  };
  return options.earlierDir ? layeredFiles(files, directoryFiles(options.earlierDir)) : files;
}
