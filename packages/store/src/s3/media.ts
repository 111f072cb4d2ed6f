import { basename, isAbsolute, sep } from "node:path";
import type { Media, SavedMedia } from "@holdfast/registry-core";
import { directoryMedia } from "../files/directory-media.js";
import { checkedMediaId, isMediaId, newMediaId } from "../files/media-ids.js";
import { MediaCache } from "./media-cache.js";
import { S3Objects } from "./objects.js";
import type { S3Options } from "./options.js";

export interface S3MediaOptions extends S3Options {
  /** For local copies. What `directoryMedia` saved there before stays. */
  dir: string;
  /** The size of the copies; 1 GiB by default. */
  cacheBytes?: number | undefined;
}

const DEFAULT_CACHE_BYTES = 1024 ** 3;

/** The media port, in the folder `media/` of a bucket. `save` and `find` leave a local copy. */
export function s3Media(options: S3MediaOptions): Required<Media> {
  const objects = new S3Objects(options, "media");
  const disk = directoryMedia(options.dir);
  const cache = new MediaCache(disk, options.cacheBytes ?? DEFAULT_CACHE_BYTES);
  const downloads = new Map<string, Promise<SavedMedia | undefined>>();

  async function download(id: string, size: number): Promise<SavedMedia | undefined> {
    try {
      const content = await objects.read(id);
      return content && (await cache.add(id, content, size));
    } finally {
      downloads.delete(id);
    }
  }

  async function find(id: string): Promise<SavedMedia | undefined> {
    if (!isMediaId(id)) return undefined;
    const original = await cache.original(id);
    if (original) return original;
    // Also when there is a copy, since another replica may have deleted the file.
    const stored = await objects.stat(id);
    if (!stored) {
      await cache.drop(id);
      return undefined;
    }
    const copy = await cache.use(id);
    if (copy?.size === stored.size) return copy;
    if (!downloads.has(id)) downloads.set(id, download(id, stored.size));
    return downloads.get(id);
  }

  return {
    root: disk.root,
    find,
    async findByPath(path) {
      const [root, ...id] = path.split(sep).slice(-3);
      return isAbsolute(path) && root === basename(disk.root) ? find(id.join("/")) : undefined;
    },
    async save(folder, media) {
      const id = newMediaId(folder, media);
      await media.beforeWrite?.(id);
      const size = await objects.write(id, media.bytes);
      try {
        return await cache.add(id, media.bytes, size);
      } catch (error) {
        // Nobody learns the id.
        await Promise.allSettled([objects.delete(id), cache.drop(id)]);
        throw error;
      }
    },
    async delete(id) {
      if (!isMediaId(id)) return false;
      const isOriginal = (await cache.original(id)) !== undefined;
      const wasStored = await objects.delete(id);
      await cache.drop(id);
      return wasStored || isOriginal;
    },
    async put(id, content) {
      await objects.write(checkedMediaId(id), content);
      await cache.drop(id);
    },
    async read(id) {
      if (!isMediaId(id)) return undefined;
      return (await cache.original(id)) ? disk.read(id) : objects.read(id);
    },
    async *list() {
      for await (const file of disk.list()) if (await cache.original(file.id)) yield file;
      for await (const { key: id, size } of objects.list("")) {
        if (isMediaId(id) && !(await cache.original(id))) yield { id, size };
      }
    },
  };
}
