// The places where a deployment keeps files, as the shelves of an archive.
import { basename, join } from "node:path";
import type { Files } from "@holdfast/registry-core";
import {
  filesShelf,
  folderShelf,
  mediaShelf,
  type Shelf,
  type Shelves,
} from "@holdfast/store/backup";
import type { DataPaths } from "./data-dir.js";
import type { Storage } from "./storage.js";

export const UPLOADS = "uploads";
export const SANDBOX_COPIES = "state/sandboxes";
/** Of the data directory, besides those of storages. */
export const HOST_FOLDERS: readonly string[] = ["state", "forks"];

/** Each names its directory, so a copy must not have them. */
export const DISK_IDS: readonly string[] = ["disk-id", "state/disk-id"];

const OF_THIS_DISK = ["running", "file-temp", ...DISK_IDS];
/** The local storage's notes on writes under way. */
const BOOKKEEPING = ".holdfast";
/** SQLite makes the first anew, and the second is a fork that is not whole yet. */
const UNFINISHED_FORK = /^forks\/.*(-shm|\.building(-\w+)?)$/;

export interface ShelfSetting {
  paths: DataPaths;
  storage: Storage;
  /** The folders of the data directory that storage instances have. */
  storageFolders: readonly string[];
  /** Hears of each link, socket or pipe, by its path. */
  onSpecial?: ((path: string) => void) | undefined;
}

export function shelvesOf({ paths, storage, storageFolders, onSpecial }: ShelfSetting): Shelves {
  const allowed = storageFolders.filter((folder) => mayBeStorage(paths, folder));
  const bookkeeping = allowed.map((folder) => `${folder}/${BOOKKEEPING}`);
  const skipped = [SANDBOX_COPIES, ...DISK_IDS, ...bookkeeping];
  const uploadsDir = join(paths.root, UPLOADS);
  const localUploads = folderShelf({
    root: uploadsDir,
    skips: (key) => isWithin(key, BOOKKEEPING),
    onSpecial: (key) => onSpecial?.(join(uploadsDir, key)),
  });
  return {
    files: filesShelf(storage.files),
    media: mediaShelf(storage.media),
    uploads: storage.uploads ? inBucket(storage.uploads, localUploads) : localUploads,
    data: folderShelf({
      root: paths.root,
      folders: [...HOST_FOLDERS, ...allowed],
      skips: (key) => skipped.some((folder) => isWithin(key, folder)) || UNFINISHED_FORK.test(key),
      onSpecial: (key) => onSpecial?.(join(paths.root, key)),
    }),
  };
}

/** An archive names its storages' folders, and must not reach the key or the plugins that way. */
export function mayBeStorage({ root: _root, ...own }: DataPaths, folder: string): boolean {
  const [first = ""] = folder.toLowerCase().split(/[/\\]/);
  const taken = [...Object.values(own).map((path) => basename(path)), ...OF_THIS_DISK];
  return !taken.includes(first) && !first.startsWith(basename(own.store));
}

/** What was uploaded before the switch to S3 is still on the disk. */
function inBucket(uploads: Files, local: Shelf): Shelf {
  const bucket = filesShelf(uploads);
  return {
    async *list() {
      yield* bucket.list();
      for await (const file of local.list()) if (!(await uploads.stat(file.key))) yield file;
    },
    read: async (key) => (await bucket.read(key)) ?? local.read(key),
    accepts: (key) => local.accepts(key),
    write: (file, content) => bucket.write(file, content),
  };
}

function isWithin(key: string, folder: string): boolean {
  return `${key.toLowerCase()}/`.startsWith(`${folder.toLowerCase()}/`);
}
