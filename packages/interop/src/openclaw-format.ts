import type { DeclaredEntry, PluginFiles, PluginFormat } from "@holdfast/loader";
import { HoldfastError, valueAt } from "@holdfast/registry-core";

/** The OpenClaw release whose plugin API Holdfast follows. */
export const MATCHED_VERSION = "2026.9.6";
const FLOORS = ["openclaw.install.minHostVersion", "openclaw.compat.pluginApi"];
const SOURCES = "openclaw.extensions";
const BUILT = "openclaw.runtimeExtensions";

/** `openclaw.plugin.json`, with the entries named under the `openclaw` key of package.json. */
export const openclawFormat: PluginFormat = {
  manifestFile: "openclaw.plugin.json",
  entries(files) {
    for (const field of FLOORS) checkFloor(files, field);
    const sources = entriesAt(files, SOURCES);
    const built = entriesAt(files, BUILT);
    if (built.length === 0) return sources;
    if (built.length === sources.length) return built.map((entry) => ({ ...entry, exact: true }));
    const problem = `has ${built.length} entries, but ${SOURCES} has ${sources.length}`;
    throw invalid(files, BUILT, problem, "List one built file for each entry, in the same order.");
  },
  exportOf(exported) {
    const entry = exported as { register?: unknown; activate?: unknown };
    if (entry.register !== undefined || typeof entry.activate !== "function") return exported;
    // `activate` is the older name of `register`.
    return Object.create(entry, { register: { value: entry.activate.bind(entry) } }) as unknown;
  },
};

function entriesAt(files: PluginFiles, field: string): DeclaredEntry[] {
  const paths = valueAt(files.packageJson, field) ?? [];
  if (!Array.isArray(paths) || !paths.every((path) => typeof path === "string" && path.trim())) {
    throw invalid(files, field, "is not valid", 'Make it a list of files, such as ["./index.ts"].');
  }
  const file = files.packagePath;
  return paths.map((path: string, index) => ({ path, file, field: `${field}.${index}` }));
}

function checkFloor(files: PluginFiles, field: string): void {
  const range = valueAt(files.packageJson, field);
  if (range === undefined) return;
  const floor =
    typeof range === "string" && /^\s*(?:>=|\^|~)?\s*v?(\d+(?:\.\d+)*)/.exec(range)?.[1];
  if (!floor) {
    throw invalid(files, field, "is not valid", 'Make it a floor, such as ">=2026.5.27".');
  }
  if (floor.localeCompare(MATCHED_VERSION, "en", { numeric: true }) <= 0) return;

  const problem = `asks for OpenClaw ${floor}, but this host matches ${MATCHED_VERSION}`;
  throw invalid(files, field, problem, "Use an earlier version of the plugin.");
}

function invalid(files: PluginFiles, field: string, problem: string, remedy: string): Error {
  const message = `${files.packagePath}: ${field} ${problem}.`;
  return new HoldfastError("INVALID_MANIFEST", message, { field, remedy });
}
