import { posix } from "node:path";
import { refused } from "./errors.js";
import { locate, type Located, type Mounts } from "./mounts.js";
import type { FileOperations, Place } from "./operations.js";

const MAX_LINKS = 40;

/** Whether a symlink at the end of a path stands for its target, or for itself. */
export type LastLink = "follow" | "keep";

export interface LinkWalk {
  mounts: Mounts;
  files: FileOperations;
  placeOf(path: Located): Place;
}

/** The path without symlinks. They are read as the sandbox would, and may not leave its mounts. */
export async function resolveLinks(
  walk: LinkWalk,
  start: Located,
  lastLink: LastLink,
): Promise<Located> {
  let path = start;
  for (let followed = 0; followed <= MAX_LINKS; followed++) {
    const link = await walk.files.findLink(walk.placeOf(path));
    if (!link || (lastLink === "keep" && link.depth === path.names.length - 1)) return path;

    const before = path.names.slice(0, link.depth).join("/");
    const after = path.names.slice(link.depth + 1).join("/");
    const target = posix.resolve(path.mount.containerRoot, before, link.target, after);
    const next = locate(walk.mounts, target, "containerRoot");
    if (!next) {
      throw refused(start.containerPath, "leads outside the sandbox's workspace, by a symlink");
    }
    path = next;
  }
  throw refused(start.containerPath, "leads through too many symlinks");
}
