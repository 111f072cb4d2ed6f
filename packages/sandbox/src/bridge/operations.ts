import type { SandboxFsStat } from "../types/bridge.js";

/** A recursive removal holds a descriptor for each level, and fails with `ERANGE` past this. */
export const MAX_REMOVAL_DEPTH = 256;

/** A path, as the names to walk from a mount's directory. No name is `.` or `..`. */
export interface Place {
  root: string;
  names: string[];
}

/**
 * What a bridge needs of a file system. Each operation walks from one open directory to the next,
 * and follows no symlink. It fails with an error whose `code` is an errno name: `ELOOP` for a
 * symlink, `EMLINK` for a hard link, `EFBIG` past `maxBytes`, `ENXIO` for a FIFO, socket or device.
 */
export interface FileOperations {
  /** The first symlink on the way. `depth` is the index of its name. */
  findLink(place: Place): Promise<{ depth: number; target: string } | undefined>;
  read(place: Place, maxBytes: number): Promise<Buffer>;
  /** Replaces the file in one step. With `exclusive`, fails with `EEXIST` in place of replacing. */
  write(place: Place, data: Buffer, options: { mkdir: boolean; exclusive: boolean }): Promise<void>;
  copy(from: Place, to: Place, options: { mkdir: boolean }): Promise<void>;
  mkdirp(place: Place): Promise<void>;
  remove(place: Place, options: { recursive: boolean }): Promise<void>;
  rename(from: Place, to: Place): Promise<void>;
  stat(place: Place): Promise<SandboxFsStat>;
  list(place: Place): Promise<{ name: string; isDirectory: boolean }[]>;
}

export function errnoError(code: string): Error {
  return Object.assign(new Error(code), { code });
}

export function errnoOf(error: unknown): string | undefined {
  const code = (error as { code?: unknown } | undefined)?.code;
  return typeof code === "string" && /^E[A-Z]+$/.test(code) ? code : undefined;
}
