import { createHash } from "node:crypto";
import { posix } from "node:path";
import { HoldfastError } from "@holdfast/registry-core";

/** Readable, and safe in a path. The hash keeps apart the keys that read alike. */
export function runtimeNameOf(scopeKey: string): string {
  const words = scopeKey.toLowerCase().match(/[a-z0-9]+/g) ?? ["scope"];
  const hash = createHash("sha256").update(scopeKey).digest("hex").slice(0, 16);
  return `holdfast-ssh-${words.join("-").slice(0, 32)}-${hash}`;
}

export function runtimeRootOf(workspaceRoot: string, scopeKey: string): string {
  if (!posix.isAbsolute(workspaceRoot)) {
    const problem = `sandbox.ssh.workspaceRoot must be an absolute path, not "${workspaceRoot}".`;
    throw new HoldfastError("SANDBOX_CONFIG_INVALID", problem, { field: "ssh.workspaceRoot" });
  }
  return posix.join(workspaceRoot, runtimeNameOf(scopeKey));
}

export function checkedPreprovisionedDir(dir: string): string {
  if (dir !== "/" && posix.resolve("/", dir) === dir) return dir;
  const problem = `remoteWorkspaceDir must be an absolute, normalized path below /, not "${dir}".`;
  throw new HoldfastError("SANDBOX_CONFIG_INVALID", problem, { field: "preprovisionedWorkdir" });
}

/** The way from `root` to `path`, or `undefined` if it lies outside. Both are absolute. */
export function pathWithin(root: string, path: string): string | undefined {
  const relative = posix.relative(root, path);
  return relative === ".." || relative.startsWith("../") ? undefined : relative;
}
