import { posix, resolve } from "node:path";
import { HoldfastError } from "@holdfast/registry-core";
import type { SandboxFsBridgeContext, SandboxMutation } from "../types/bridge.js";
import { refused } from "./errors.js";

export const AGENT_MOUNT = "/agent";

/** Instructions for the agent, which it may read and not change. */
const PROTECTED_SKILLS = ["skills", ".agents/skills", ".openclaw/sandbox-skills"];

export interface Mount {
  hostRoot: string;
  containerRoot: string;
}

/** The workspace comes first. */
export type Mounts = readonly [Mount, ...Mount[]];

/** A path inside a mount. */
export interface Located {
  mount: Mount;
  names: string[];
  containerPath: string;
}

export function mountsOf(
  sandbox: Pick<SandboxFsBridgeContext, "workspaceDir" | "agentWorkspaceDir" | "workspaceAccess">,
  workdir: string,
  agentDir: string = AGENT_MOUNT,
): Mounts {
  const workspace = mountAt(sandbox.workspaceDir, workdir);
  if (sandbox.workspaceAccess === "none") return [workspace];
  const agent = mountAt(sandbox.agentWorkspaceDir, agentDir);
  return agent.hostRoot === workspace.hostRoot ? [workspace] : [workspace, agent];
}

function mountAt(hostDir: string, containerDir: string): Mount {
  return { hostRoot: resolve(hostDir), containerRoot: posix.resolve("/", containerDir) };
}

/** Finds an absolute path in the innermost mount that holds it. */
export function locate(mounts: Mounts, path: string, side: keyof Mount): Located | undefined {
  const [innermost] = mounts
    .map((mount) => ({
      mount,
      names: posix.relative(mount[side], path).split("/").filter(Boolean),
    }))
    .filter(({ names }) => names[0] !== "..")
    .sort((a, b) => a.names.length - b.names.length);
  if (!innermost) return undefined;
  const containerPath = posix.join(innermost.mount.containerRoot, innermost.names.join("/"));
  return { ...innermost, containerPath };
}

/** Reads a caller's path, which may name a mount by its place in the sandbox or on the host. */
export function locateRequest(mounts: Mounts, filePath: string, cwd = "."): Located {
  const path = posix.resolve(mounts[0].containerRoot, cwd, filePath);
  if (path.includes("\0")) throw refused(filePath, "holds a NUL character");
  const found = locate(mounts, path, "containerRoot") ?? locate(mounts, path, "hostRoot");
  if (found) return found;
  const roots = mounts.map((mount) => mount.containerRoot).join(" or ");
  throw refused(filePath, "is outside the sandbox's workspace", `Use a path in ${roots}.`);
}

export function assertChangeable(
  sandbox: SandboxFsBridgeContext,
  { names, containerPath }: Located,
  action: SandboxMutation | "rename",
): void {
  const readOnly = (reason: string): HoldfastError =>
    new HoldfastError(
      "SANDBOX_READ_ONLY",
      `${JSON.stringify(containerPath)} is read-only: ${reason}.`,
    );
  if (sandbox.workspaceAccess === "ro") throw readOnly(`the sandbox's workspaceAccess is "ro"`);
  if (names.length === 0 && action !== "mkdir") {
    throw refused(containerPath, "is the workspace itself");
  }

  const path = `${names.join("/")}/`;
  const takesChildrenAlong = action === "remove" || action === "rename";
  for (const skills of PROTECTED_SKILLS) {
    if (path.startsWith(`${skills}/`) || (takesChildrenAlong && skills.startsWith(path))) {
      throw readOnly(`${skills} holds protected skills`);
    }
  }
}
