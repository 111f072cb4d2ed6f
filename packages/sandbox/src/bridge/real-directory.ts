import { isHoldfastError } from "@holdfast/registry-core";
import { hostOperations } from "./host-operations.js";
import { type LinkWalk, resolveLinks } from "./links.js";
import { locateRequest, type Mounts } from "./mounts.js";
import { errnoOf } from "./operations.js";

/** The sandbox's name for a directory in a mounted workspace, without symlinks, or `null`. */
export async function realMountedDirectory(mounts: Mounts, dir: string): Promise<string | null> {
  if (dir === mounts[0].containerRoot) return dir;
  const walk: LinkWalk = {
    mounts,
    files: hostOperations(undefined),
    placeOf: ({ mount, names }) => ({ root: mount.hostRoot, names }),
  };
  try {
    const path = await resolveLinks(walk, locateRequest(mounts, dir), "follow");
    const { type } = await walk.files.stat(walk.placeOf(path));
    return type === "directory" ? path.containerPath : null;
  } catch (error) {
    if (errnoOf(error) || isHoldfastError(error, "SANDBOX_PATH_REFUSED")) return null;
    throw error;
  }
}
