import type { Stats } from "node:fs";
import { chmod, lstat, mkdir, open, readdir, rename, rm } from "node:fs/promises";
import { dirname, join } from "node:path";
import { ifPresent, syncDirectory } from "../files/disk.js";
import { Staging } from "../files/staging.js";
import type { Shelf, ShelvedFile } from "./format.js";

export interface FolderShelfOptions {
  root: string;
  /** The folders of `root` whose files are on the shelf, with `/` between names. By default, all. */
  folders?: readonly string[] | undefined;
  /** Whether to leave out a file, or a folder with all that is in it. */
  skips?: ((key: string) => boolean) | undefined;
  /** Hears of each link, socket or pipe, which a shelf cannot hold. */
  onSpecial?: ((key: string) => void) | undefined;
}

/** In each folder, since one may be a disk of its own, which a rename cannot cross. */
const STAGING = ".holdfast-import";
const OWNER_MAY_RUN = 0o100;

/** Plain files on the disk. A file's key is its path from `root`. */
export function folderShelf({ root, folders, skips, onSpecial }: FolderShelfOptions): Shelf {
  const prefixes = [...new Set(folders?.map((folder) => `${folder}/`) ?? [""])];
  const outermost = prefixes.filter((it) => !prefixes.some((o) => o !== it && it.startsWith(o)));
  const folderOf = (key: string): string | undefined =>
    outermost.find((prefix) => key.startsWith(prefix));
  const statOf = (key: string): Promise<Stats | undefined> => ifPresent(lstat(join(root, key)));

  async function* filesIn(prefix: string): AsyncGenerator<ShelvedFile> {
    for (const name of (await ifPresent(readdir(join(root, prefix)))) ?? []) {
      const key = prefix + name;
      const stats = name === STAGING || skips?.(key) ? undefined : await statOf(key);
      if (stats?.isDirectory()) yield* filesIn(`${key}/`);
      else if (stats?.isFile()) yield { key, size: stats.size, ...factsOf(stats) };
      else if (stats) onSpecial?.(key);
    }
  }

  return {
    async *list() {
      for (const prefix of outermost) yield* filesIn(prefix);
    },
    read: async (key) => (await ifPresent(open(join(root, key), "r")))?.createReadStream(),
    accepts: (key) => isPlainPath(key) && folderOf(key) !== undefined && !skips?.(key),
    async write({ key, mode = 0 }, content) {
      const path = join(root, key);
      const staging = join(root, folderOf(key) ?? "", STAGING);
      await mkdir(dirname(path), { recursive: true, mode: 0o700 });
      await new Staging(staging).stage(content, async (staged) => {
        if (mode & OWNER_MAY_RUN) await chmod(staged, 0o700);
        await rename(staged, path);
      });
      // With what an import that was killed has left there.
      await rm(staging, { recursive: true, force: true });
      await syncDirectory(dirname(path));
    },
  };
}

function factsOf({ mtimeMs, mode }: Stats): Pick<ShelvedFile, "writtenAt" | "mode"> {
  return { writtenAt: mtimeMs, mode: 0o600 | (mode & OWNER_MAY_RUN) };
}

function isPlainPath(key: string): boolean {
  const separators = process.platform === "win32" ? /[/\\:]/ : "/";
  const names = key.split(separators);
  return !key.includes("\0") && names.every((name) => !["", ".", "..", STAGING].includes(name));
}
