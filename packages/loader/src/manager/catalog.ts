import { existsSync } from "node:fs";
import { basename, join, relative } from "node:path";
import type { Diagnostic } from "@holdfast/registry-core";
import type { PluginFormat } from "../manifests/format.js";
import { directoryAt, pluginDirsIn } from "../manifests/locations.js";
import { type PluginDir, readPluginDir } from "../manifests/plugin-dir.js";
import type { PluginManagerOptions, PluginOrigin } from "./types.js";

export interface Found {
  readonly id: string;
  readonly origin: PluginOrigin;
  /** The path that it was found by. A link on it may come to lead elsewhere. */
  readonly via: string;
  dir: PluginDir;
}

type Place = Pick<Found, "origin" | "via">;

/** The plugins on disk, as last read. */
export class Catalog {
  /** In load order. */
  plugins = new Map<string, Found>();
  /** Those whose id an earlier plugin has. */
  shadowed: Found[] = [];
  /** By `via`. A manifest that breaks keeps its id, so that its plugin goes on serving. */
  readonly #ids = new Map<string, string>();
  readonly #options: PluginManagerOptions;
  readonly #formats: readonly PluginFormat[];

  constructor(options: PluginManagerOptions, formats: readonly PluginFormat[]) {
    this.#options = options;
    this.#formats = formats;
  }

  async scan(configuredPaths: readonly string[]): Promise<void> {
    const places = await this.#findDirs(configuredPaths);
    const all = await Promise.all(
      [...places].map(async ([rootDir, { origin, via }]): Promise<Found> => {
        const dir = await readPluginDir(rootDir, this.#formats);
        if (dir.id) this.#ids.set(via, dir.id);
        return { id: this.#ids.get(via) ?? (basename(rootDir) || rootDir), origin, via, dir };
      }),
    );

    // An id that is only a directory's name gives way to one from a manifest.
    const named = all.filter(({ via }) => this.#ids.has(via));
    const owners = new Map<string, Found>();
    for (const found of [...named, ...all]) if (!owners.has(found.id)) owners.set(found.id, found);

    const isOwner = (found: Found): boolean => owners.get(found.id) === found;
    this.plugins = new Map(all.filter(isOwner).map((found) => [found.id, found]));
    this.shadowed = all.filter((found) => !isOwner(found));
    for (const { id, dir } of this.shadowed) {
      if (dir.id) dir.problems.push(duplicate(dir, owners.get(id)));
    }
  }

  /** Whether every one of these is known, lies where it did, and its manifest gives no other id. */
  async isCurrent(ids: readonly string[]): Promise<boolean> {
    for (const id of ids) {
      const found = this.plugins.get(id);
      if (!found) return false;
      const rootDir = await directoryAt(this.#options.baseDir, found.via);
      if (rootDir !== found.dir.rootDir && existsSync(rootDir)) return false;
      const { id: written = id } = await readPluginDir(found.dir.rootDir, this.#formats);
      if (written !== id) return false;
    }
    return true;
  }

  async #findDirs(configuredPaths: readonly string[]): Promise<Map<string, Place>> {
    const { baseDir, paths = [], bundledPaths = [], workspacePaths = [] } = this.#options;
    const { installedPaths = [] } = this.#options;
    const locations: [PluginOrigin, readonly string[]][] = [
      ["config", [...paths, ...configuredPaths]],
      ["config", installedPaths],
      ["bundled", bundledPaths],
      ["workspace", workspacePaths],
    ];
    const places = new Map<string, Place>();
    for (const [origin, list] of locations) {
      for (const path of list) {
        const location = await directoryAt(baseDir, path);
        const mayBeMissing = origin !== "config" || list === installedPaths;
        if (mayBeMissing && !existsSync(location)) continue;
        for (const dir of await pluginDirsIn(location, this.#formats)) {
          const rootDir = await directoryAt(location, dir);
          const via = join(path.trim(), relative(location, dir));
          if (!places.has(rootDir)) places.set(rootDir, { origin, via });
        }
      }
    }
    return places;
  }
}

function duplicate({ id, manifestPath }: PluginDir, owner: Found | undefined): Diagnostic {
  return {
    level: "warn",
    code: "DUPLICATE_PLUGIN",
    field: "id",
    message: `${manifestPath}: id "${id}" is taken by the plugin at ${owner?.dir.rootDir}.`,
    remedy: "Remove one of them, or change its id.",
  };
}
