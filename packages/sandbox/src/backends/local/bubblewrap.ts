import { accessSync, constants } from "node:fs";
import { delimiter, isAbsolute, join } from "node:path";
import { HoldfastError } from "@holdfast/registry-core";
import type { Mounts } from "../../bridge/mounts.js";
import { systemView } from "./system-view.js";

export const WORKDIR = "/workspace";

const NAMESPACE_REFUSED = /namespace|uid map|RTM_NEWADDR|mount proc|make \/ slave/i;

export function findBubblewrap(env: NodeJS.ProcessEnv): string {
  const dirs = (env.PATH ?? "/usr/bin:/bin").split(delimiter).filter(isAbsolute);
  const program = dirs.map((dir) => join(dir, "bwrap")).find(isExecutable);
  if (program) return program;
  throw new HoldfastError(
    "SANDBOX_PROGRAM_MISSING",
    "The local sandbox needs bubblewrap (bwrap).",
    {
      remedy:
        process.platform === "linux"
          ? 'Install it with "sudo apt-get install bubblewrap" or "sudo dnf install bubblewrap".'
          : 'It runs on Linux only: set the sandbox\'s backend to "docker" or "ssh".',
      details: { program: "bwrap" },
    },
  );
}

function isExecutable(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return true;
  } catch {
    return false;
  }
}

/** The arguments that every command of one sandbox has. */
export function isolation(mounts: Mounts, writable: boolean, privateDirs: string[]): string[] {
  const bind = writable ? "--bind" : "--ro-bind";
  return [
    ["--unshare-all", "--die-with-parent"],
    ["--hostname", "sandbox"],
    // Root would keep its capabilities, and could mount the system writable again.
    ["--cap-drop", "ALL"],
    systemView(privateDirs),
    ["--proc", "/proc"],
    // These settings are the host's, and root may change them even without capabilities.
    process.getuid?.() === 0 ? ["--ro-bind", "/proc/sys", "/proc/sys"] : [],
    ["--dev", "/dev"],
    ["--tmpfs", "/tmp"],
    mounts.flatMap(({ hostRoot, containerRoot }) => [bind, hostRoot, containerRoot]),
    ["--remount-ro", "/"],
  ].flat();
}

export function cannotStart(stderr: string): HoldfastError {
  const reason = stderr.trim();
  return new HoldfastError("SANDBOX_UNAVAILABLE", `The local sandbox cannot start (${reason}).`, {
    remedy: NAMESPACE_REFUSED.test(reason)
      ? "This system forbids the user namespaces that bubblewrap needs. Allow them (the sysctls " +
        "user.max_user_namespaces and kernel.unprivileged_userns_clone; on Ubuntu, an AppArmor " +
        'profile for bwrap), or set the sandbox\'s backend to "docker" or "ssh".'
      : undefined,
  });
}
