import type { Diagnostic, PluginManifest } from "@holdfast/registry-core";
import { type HostModule, hostModuleTable } from "./code/host-modules.js";
import { withBuiltIn } from "./manifests/format.js";
import { directoryAt } from "./manifests/locations.js";
import { readPluginDir } from "./manifests/plugin-dir.js";
import type { PluginAtOptions } from "./plugin-at.js";

/** What can be known of a plugin without running it. */
export interface PluginDescription {
  readonly rootDir: string;
  /** Missing if the manifest is too broken to give it. */
  readonly id: string | undefined;
  readonly manifest: PluginManifest | undefined;
  /** The files that a load starts from. */
  readonly entries: readonly string[];
  /** The packages that its package.json lists under `dependencies`. */
  readonly dependencies: readonly string[];
  /** One of level `error` keeps the plugin from loading. */
  readonly problems: readonly Diagnostic[];
  /** All that it may import without installing it, TypeBox included. */
  readonly hostModules: ReadonlyMap<string, HostModule>;
}

/** Reads the plugin in a directory as a load would, and runs none of its code. */
export async function describePlugin(
  path: string,
  options: Pick<PluginAtOptions, "formats" | "hostModules"> = {},
): Promise<PluginDescription> {
  const rootDir = await directoryAt("", path);
  const { id, manifest, entries, dependencies, problems } = await readPluginDir(
    rootDir,
    withBuiltIn(options.formats),
  );
  return {
    rootDir,
    id,
    manifest,
    entries,
    dependencies,
    problems,
    hostModules: hostModuleTable(options.hostModules),
  };
}
