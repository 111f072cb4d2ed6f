import type { Files, StoredFile } from "@holdfast/registry-core";

/** Writes to `current`, and still has the files that are only in `earlier`. */
export function layeredFiles(current: Files, earlier: Files): Files {
  return {
    async write(key, content) {
      const stored = await current.write(key, content);
      // Or it would come back when another replica deletes the new one.
      await earlier.delete(key);
      return stored;
    },
    read: async (key, range) => (await current.read(key, range)) ?? earlier.read(key, range),
    stat: async (key) => (await current.stat(key)) ?? earlier.stat(key),
    list: (prefix) => merged(current.list(prefix), earlier.list(prefix)),
    async delete(key) {
      const wasCurrent = await current.delete(key);
      return (await earlier.delete(key)) || wasCurrent;
    },
  };
}

/** Both are in key order. Of two files with one key, it gives the current one. */
async function* merged(
  current: AsyncIterable<StoredFile>,
  earlier: AsyncIterable<StoredFile>,
): AsyncIterable<StoredFile> {
  const rest = earlier[Symbol.asyncIterator]();
  let old = await rest.next();
  for await (const file of current) {
    while (!old.done && Buffer.from(old.value.key).compare(Buffer.from(file.key)) <= 0) {
      if (old.value.key !== file.key) yield old.value;
      old = await rest.next();
    }
    yield file;
  }
  for (; !old.done; old = await rest.next()) yield old.value;
}
