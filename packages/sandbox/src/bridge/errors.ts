import { HoldfastError } from "@holdfast/registry-core";
import { errnoOf } from "./operations.js";

const EXPLANATIONS: Record<string, [code: string, problem: string]> = {
  ENOENT: ["SANDBOX_FILE_NOT_FOUND", "there is no such file or directory"],
  ELOOP: ["SANDBOX_PATH_REFUSED", "a symlink is in the way"],
  EMLINK: ["SANDBOX_PATH_REFUSED", "it has another hard link, which may be outside the workspace"],
  ENXIO: ["SANDBOX_PATH_REFUSED", "it is not a regular file"],
  EFBIG: ["SANDBOX_FILE_TOO_LARGE", "it is too large"],
  EISDIR: ["SANDBOX_FILE_FAILED", "it is a directory"],
  ENOTDIR: ["SANDBOX_FILE_FAILED", "a part of the path is not a directory"],
  ENOTEMPTY: ["SANDBOX_FILE_FAILED", "the directory is not empty"],
  ENAMETOOLONG: ["SANDBOX_FILE_FAILED", "the name is too long"],
  ERANGE: ["SANDBOX_FILE_FAILED", "its directories are nested too deeply"],
  EACCES: ["SANDBOX_FILE_FAILED", "permission is denied"],
  EROFS: ["SANDBOX_FILE_FAILED", "the file system is read-only"],
  ENOSPC: ["SANDBOX_DISK_FULL", "the sandbox's disk is full"],
  EDQUOT: ["SANDBOX_DISK_FULL", "the sandbox's disk quota is used up"],
};

/** Runs `work`, and words a file system's failure in terms of the `attempt`, such as `read "a"`. */
export async function explained<T>(attempt: string, work: () => Promise<T>): Promise<T> {
  try {
    return await work();
  } catch (cause) {
    const errno = errnoOf(cause);
    if (!errno) throw cause;
    const [code, problem] = EXPLANATIONS[errno] ?? ["SANDBOX_FILE_FAILED", "the system refused"];
    const message = `Cannot ${attempt}: ${problem} (${errno}).`;
    throw new HoldfastError(code, message, { details: { errno }, cause });
  }
}

export function refused(path: string, problem: string, remedy?: string): HoldfastError {
  return new HoldfastError("SANDBOX_PATH_REFUSED", `${JSON.stringify(path)} ${problem}.`, {
    remedy,
  });
}
