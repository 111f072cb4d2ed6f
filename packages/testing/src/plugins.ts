import { existsSync, realpathSync, statSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { pluginLoading } from "@holdfast/host";
import { installResolveHook, pluginAt } from "@holdfast/loader";
import {
  copyJson,
  type Diagnostic,
  HoldfastError,
  type LoadError,
  type PluginDefinition,
  type PluginSource,
  problemOf,
  type Registry,
} from "@holdfast/registry-core";
import { TestLoadError } from "./errors.js";
import type { LeakTracker } from "./leaks/index.js";
import type { PluginEntry, PluginUnderTest } from "./types.js";

const NOT_LOADED = "A plugin was not loaded:";
const ENTRY_KEYS = ["plugin", "config", "manifest", "grants", "hooks", "lifetime"];

/** Gives each plugin's entry by its id, in load order. */
export async function entriesOf(
  plugins: readonly (PluginUnderTest | PluginEntry)[],
): Promise<Map<string, PluginEntry>> {
  const entries = new Map<string, PluginEntry>();
  for (const given of plugins) {
    const entry = checkedEntry(isEntry(given) ? given : { plugin: given });
    const id = await idOf(entry.plugin);
    if (entries.has(id)) throw invalid(`The plugin "${id}" is listed twice.`, "List it once.");
    entries.set(id, entry);
  }
  return entries;
}

export function checkedEntry(entry: PluginEntry): PluginEntry {
  const unknown = Object.keys(entry).find((key) => !ENTRY_KEYS.includes(key));
  if (!unknown) return entry;
  throw invalid(`A plugin's entry has the key "${unknown}".`, `Use ${ENTRY_KEYS.join(", ")}.`);
}

export async function idOf(plugin: PluginUnderTest): Promise<string> {
  if (isFolder(plugin)) return (await pluginAt(folderOf(plugin), pluginLoading)).id;
  if (typeof plugin?.id === "string" && typeof plugin.register === "function") return plugin.id;
  const remedy = "Give a folder, a definition with id and register, or { plugin, config, grants }.";
  throw invalid("One of the plugins is neither a folder nor a definition.", remedy);
}

/** What an operator would have written under `plugins.entries.<id>`. */
export function configuredPart(entry: PluginEntry): object {
  const { plugin: _, manifest: __, ...part } = entry;
  return part;
}

/** Loads plugins as an operator's, so that grants apply, and tells the leak tracker of them. */
export class PluginLoader {
  readonly #registry: Registry;
  readonly #tracker: LeakTracker;
  readonly #allowDegraded: boolean;

  constructor(registry: Registry, tracker: LeakTracker, allowDegraded: boolean) {
    this.#registry = registry;
    this.#tracker = tracker;
    this.#allowDegraded = allowDegraded;
  }

  /** Tries them all, so that one error can tell of every fault. */
  async load(plugins: Iterable<readonly [id: string, plugin: PluginEntry]>): Promise<void> {
    const failures: unknown[] = [];
    const diagnostics: Diagnostic[] = [];
    for (const [id, entry] of plugins) {
      try {
        const status = await this.#registry.load(await this.#sourceOf(id, entry));
        if (status.status === "degraded") diagnostics.push(...status.diagnostics);
      } catch (error) {
        failures.push(error);
        const problem = {
          level: "error",
          pluginId: id,
          ...problemOf(error, "LOAD_FAILED"),
        } as const;
        diagnostics.push(...((error as Partial<LoadError>).diagnostics ?? [problem]));
      }
    }
    if (failures.length > 0) {
      const { code } = problemOf(failures[0], "LOAD_FAILED");
      throw new TestLoadError(code, NOT_LOADED, diagnostics, failures[0]);
    }
    if (diagnostics.length > 0 && !this.#allowDegraded) {
      const heading = "A plugin loaded with faults (to accept that, pass allowDegraded: true):";
      throw new TestLoadError("PLUGIN_DEGRADED", heading, diagnostics);
    }
  }

  /** For the plugins that the host found by itself, as through `plugins.load.paths`. */
  refuseFailed(): void {
    const failed = this.#registry.plugins().filter(({ status }) => status === "failed");
    const diagnostics = failed.flatMap((status) => status.diagnostics);
    if (failed.length === 0) return;
    throw new TestLoadError(diagnostics[0]?.code ?? "LOAD_FAILED", NOT_LOADED, diagnostics);
  }

  async #sourceOf(id: string, entry: PluginEntry): Promise<PluginSource> {
    const { plugin, manifest, config: given = {}, ...settings } = entry;
    const config = copyJson(given);
    if (!isFolder(plugin)) {
      const options = { manifest, config, settings, explicitlyEnabled: true };
      return { id, manifest, open: () => ({ ...options, definition: plugin, origin: "external" }) };
    }

    installResolveHook();
    const folder = folderOf(plugin);
    const { secrets } = this.#registry;
    const source = await pluginAt(folder, { ...pluginLoading, config, settings, secrets });
    return this.#tracker.watch(source, folder);
  }
}

function isEntry(given: PluginUnderTest | PluginEntry): given is PluginEntry {
  return typeof given === "object" && given !== null && "plugin" in given;
}

function isFolder(plugin: PluginDefinition | string | URL): plugin is string | URL {
  return typeof plugin === "string" || plugin instanceof URL;
}

function folderOf(plugin: string | URL): string {
  const given = String(plugin);
  const path = given.startsWith("file:") ? fileURLToPath(given) : resolve(given);
  if (!existsSync(path)) {
    const remedy = 'A path starts at the working directory; try new URL("..", import.meta.url).';
    throw invalid(`There is no plugin folder ${path}.`, remedy);
  }
  return realpathSync(statSync(path).isFile() ? dirname(path) : path);
}

function invalid(problem: string, remedy: string): HoldfastError {
  return new HoldfastError("INVALID_OPTION", problem, { field: "plugins", remedy });
}
