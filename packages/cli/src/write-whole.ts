import { randomUUID } from "node:crypto";
import { chmod, realpath, rename, rm, stat, writeFile } from "node:fs/promises";
import { dirname, join, resolve } from "node:path";
import { HoldfastError, isHoldfastError } from "@holdfast/registry-core";

export const STDOUT = "-";

const REASONS: Record<string, string> = {
  ENOENT: "its folder does not exist",
  ENOTDIR: "its folder does not exist",
  ENOSPC: "the disk is full",
  EDQUOT: "the disk quota is used up",
  EFBIG: "it would be larger than a file may be here",
  EACCES: "permission is denied",
  EROFS: "the disk is read-only",
  EPIPE: "its reader has gone",
};

export interface Destination {
  /** An absolute path, or `STDOUT`. */
  path: string;
  /** False for stdout, a pipe or a device, where nothing written can be changed afterwards. */
  isFile: boolean;
}

/** Has `write` fill a draft beside `out`, which takes its place only if `write` succeeds. */
export async function writeWhole<T>(
  out: string,
  write: (destination: Destination) => Promise<T>,
  { ownerOnly = false } = {},
): Promise<T> {
  try {
    if (out === STDOUT) return await write({ path: STDOUT, isFile: false });
    const existing = await stat(out).catch(() => undefined);
    if (existing?.isDirectory()) throw cannotWrite(out, "it is a folder");
    if (existing && !existing.isFile()) return await write({ path: resolve(out), isFile: false });

    const target = existing ? await realpath(out) : resolve(out);
    const draft = join(dirname(target), `.holdfast-${randomUUID()}.part`);
    try {
      await writeFile(draft, "", { flag: "wx", mode: existing || ownerOnly ? 0o600 : 0o666 });
      const result = await write({ path: draft, isFile: true });
      if (existing && !ownerOnly) await chmod(draft, existing.mode);
      await rename(draft, target);
      return result;
    } finally {
      await rm(draft, { force: true }).catch(() => {});
    }
  } catch (error) {
    const reason = !isHoldfastError(error) && REASONS[(error as NodeJS.ErrnoException).code ?? ""];
    throw reason ? cannotWrite(out, reason) : error;
  }
}

function cannotWrite(out: string, reason: string): HoldfastError {
  const name = out === STDOUT ? "to stdout" : out;
  return new HoldfastError("WRITE_FAILED", `Cannot write ${name}: ${reason}.`);
}
