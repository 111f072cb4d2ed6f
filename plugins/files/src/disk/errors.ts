import { PluginError } from "@holdfast/instance-services/plugin";

type Reason = ConstructorParameters<typeof PluginError>;

const NO_ACCESS: Reason = ["ACCESS_DENIED", "The host may not use the storage's directory."];
const REASONS: Readonly<Record<string, Reason>> = {
  ENOSPC: ["RESOURCE_LIMIT", "The storage's disk is full."],
  EDQUOT: ["RESOURCE_LIMIT", "The storage's disk quota is used up."],
  EROFS: ["ACCESS_DENIED", "The storage's disk is read-only."],
  EACCES: NO_ACCESS,
  EPERM: NO_ACCESS,
  ENAMETOOLONG: ["INVALID_INPUT", "The key has a part that is too long for the storage's disk."],
  ELOOP: ["INVALID_INPUT", "The key leads through a symbolic link."],
};

export function codeOf(error: unknown): string | undefined {
  return (error as NodeJS.ErrnoException | undefined)?.code;
}

/** Gives `undefined` if there is no such file. */
export async function ifPresent<T>(work: Promise<T>): Promise<T | undefined> {
  try {
    return await work;
  } catch (error) {
    if (codeOf(error) === "ENOENT" || codeOf(error) === "ENOTDIR") return undefined;
    throw error;
  }
}

/** Clients see these errors, so they name the cause and leave out the system's message and path. */
export async function explained<T>(work: Promise<T>): Promise<T> {
  try {
    return await work;
  } catch (error) {
    const { syscall, code = "" } = (error ?? {}) as NodeJS.ErrnoException;
    if (!syscall) throw error;
    const unknown: Reason = ["IO", `The storage's disk failed to ${syscall} (${code}).`, true];
    throw new PluginError(...(REASONS[code] ?? unknown));
  }
}
