import { lstat, mkdir, open, readdir, rename, unlink } from "node:fs/promises";
import { dirname, join, resolve } from "node:path";
import type { Media, SavedMedia } from "@holdfast/registry-core";
import { ifPresent, syncDirectory } from "./disk.js";
import { checkedMediaId, isMediaFolder, isMediaId, newMediaId } from "./media-ids.js";
import { Staging } from "./staging.js";

/** Keeps media under `dir`, which is made by the first save. */
export function directoryMedia(dir: string): Required<Omit<Media, "findByPath">> {
  const root = resolve(dir);
  const staging = new Staging(join(root, ".tmp"));

  async function find(id: string): Promise<SavedMedia | undefined> {
    const path = join(root, id);
    const stats = isMediaId(id) ? await ifPresent(lstat(path)) : undefined;
    return stats?.isFile() ? { id, path, size: stats.size } : undefined;
  }

  async function put(id: string, content: Uint8Array | AsyncIterable<Uint8Array>): Promise<void> {
    const path = join(root, checkedMediaId(id));
    await mkdir(dirname(path), { recursive: true, mode: 0o700 });
    await staging.stage(content, (staged) => rename(staged, path));
    for (const parent of [dirname(path), root]) await syncDirectory(parent);
  }

  return {
    root,
    find,
    put,
    async save(folder, media) {
      const id = newMediaId(folder, media);
      await media.beforeWrite?.(id);
      await put(id, media.bytes);
      return { id, path: join(root, id), size: media.bytes.length };
    },
    async delete(id) {
      const found = await find(id);
      if (found) await ifPresent(unlink(found.path));
      return found !== undefined;
    },
    async read(id) {
      const found = await find(id);
      return found && (await ifPresent(open(found.path, "r")))?.createReadStream();
    },
    async *list() {
      for (const folder of (await ifPresent(readdir(root, { withFileTypes: true }))) ?? []) {
        if (!folder.isDirectory() || !isMediaFolder(folder.name)) continue;
        for (const name of (await ifPresent(readdir(join(root, folder.name)))) ?? []) {
          const found = await find(`${folder.name}/${name}`);
          if (found) yield { id: found.id, size: found.size };
        }
      }
    },
  };
}
