// Keeps what the host runs and trusts out of the workspace, which sandboxes are given.
import { existsSync, realpathSync } from "node:fs";
import { homedir } from "node:os";
import { basename, dirname, join, resolve, sep } from "node:path";
import type { PluginManagerOptions } from "@holdfast/loader";
import { HoldfastError, type HostConfig, valueAt } from "@holdfast/registry-core";
import { workspaceAccessInUse } from "@holdfast/sandbox";
import { dataPaths } from "./data-dir.js";
import type { HostOptions } from "./options.js";

/** A sandboxed command could rewrite such a plugin, and so run on the host. */
export function writablePluginVeto(workspaceDir: string): PluginManagerOptions["veto"] {
  return ({ origin, rootDir }, config) =>
    workspaceAccessInUse(config).includes("rw") &&
    (origin === "workspace" || leadsThrough(workspaceDir, rootDir))
      ? 'it lies in the workspace, which sandboxes with workspaceAccess "rw" can write to'
      : undefined;
}

/** Whatever the config says now, since a sandbox of an earlier start may have written there. */
export function cacheOutOfReach({ cacheDir, dataDir }: HostOptions): string | undefined {
  const isReached = cacheDir && leadsThrough(dataPaths(dataDir).workspace, resolve(cacheDir));
  return isReached ? undefined : cacheDir;
}

export function refuseWhatSandboxesReach(options: HostOptions, config: HostConfig): void {
  const access = workspaceAccessInUse(config);
  if (access.length === 0) return;
  const { configFile, pluginPaths = [] } = options;
  const { root, workspace } = dataPaths(options.dataDir);
  const refuse = (what: string, path: string): void => {
    if (!leadsThrough(workspace, resolve(path))) return;
    const problem = `${what} ${path} lies in the workspace ${realPath(workspace)}, where sandboxed commands reach it.`;
    const remedy = "Move it out of the workspace, or turn sandboxing off.";
    throw new HoldfastError("INVALID_CONFIG", problem, { remedy });
  };

  // These two hold secrets, so reading them is harm enough.
  refuse("The data directory", root);
  if (configFile) refuse("The config file", configFile);
  if (!access.includes("rw")) return;

  // A veto would not do here: a manifest in such a place can take another plugin's id.
  const configured = (valueAt(config, "plugins.load.paths") ?? []) as string[];
  const baseDir = dirname(configFile ?? ".");
  for (const path of pluginPaths) refuse("The plugin path", path);
  for (const path of configured) {
    refuse("The plugin path", resolve(baseDir, path.trim().replace(/^~(?=$|\/)/, homedir)));
  }
}

/** Also if the path leaves `dir` again by a link, which whoever writes there can replace. */
function leadsThrough(dir: string, path: string): boolean {
  const inside = join(realPath(dir), sep);
  for (let step = path; step !== dirname(step); step = dirname(step)) {
    if (join(realPath(step), sep).startsWith(inside)) return true;
  }
  return false;
}

function realPath(path: string): string {
  return existsSync(path) ? realpathSync(path) : join(realPath(dirname(path)), basename(path));
}
