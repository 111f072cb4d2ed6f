import {
  type Clock,
  type Diagnostic,
  formatDiagnostic,
  HoldfastError,
  isHoldfastError,
  messageOf,
  type OpenedPlugin,
} from "@holdfast/registry-core";
import { type Bundle, bundleEntries } from "./code/bundle.js";
import { bundleThroughCache } from "./code/bundle-cache.js";
import { definitionOf } from "./code/definition.js";
import { changedDependencies } from "./code/dependency-changes.js";
import type { HostModuleTable } from "./code/host-modules.js";
import { forgetRequiredFiles } from "./code/module-runtime.js";
import { PluginCode } from "./code/plugin-code.js";
import { framesOf } from "./code/stack-traces.js";
import { pluginConfigOf } from "./config/plugin-config.js";
import { Inputs } from "./inputs.js";
import type { PluginFormat } from "./manifests/format.js";
import { type PluginDir, readPluginDir } from "./manifests/plugin-dir.js";
import { isOwnFile } from "./paths.js";

const EVALUATION_LIMIT_MS = 30_000;

export interface LoadSetup {
  readonly formats: readonly PluginFormat[];
  readonly table: HostModuleTable;
  readonly clock: Clock;
}

/** A plugin as read and bundled for one load. None of its code has run. */
export interface Prepared {
  readonly plugin: PluginDir;
  readonly inputs: Inputs;
  readonly outcome: { bundle: Bundle } | { error: unknown };
}

/** Never rejects: `openPrepared` throws what went wrong. */
export async function prepare(
  rootDir: string,
  setup: LoadSetup,
  cacheDir?: string,
): Promise<Prepared> {
  const inputs = new Inputs();
  const plugin = await readPluginDir(rootDir, setup.formats, inputs);
  try {
    refuseIfBroken(plugin.problems);
    const source = { plugin, table: setup.table, inputs };
    const bundle = await (cacheDir ? bundleThroughCache(source, cacheDir) : bundleEntries(source));
    return { plugin, inputs, outcome: { bundle } };
  } catch (error) {
    inputs.addTree(rootDir);
    return { plugin, inputs, outcome: { error } };
  }
}

/** Checks the config and runs the plugin's modules, up to but not including `register`. */
export async function openPrepared(
  id: string,
  { plugin, inputs, outcome }: Prepared,
  givenConfig: unknown,
  setup: LoadSetup,
): Promise<OpenedPlugin> {
  if ("error" in outcome) throw outcome.error;
  if (plugin.id !== id) throw idChanged(id, plugin);
  const { bundle } = outcome;
  const {
    rootDir,
    manifest,
    entries: [source = ""],
  } = plugin;
  const config = await pluginConfigOf(plugin, givenConfig);
  const changed = await changedDependencies(rootDir, dependencyFiles(bundle));

  forgetRequiredFiles(rootDir);
  const code = new PluginCode({ plugin, table: setup.table, inputs });
  const sweep = code.leftovers.sweep.bind(code.leftovers);
  const locate = locator(rootDir, inputs);
  try {
    const entries = await withinLimit(code.run(bundle), setup.clock).catch((error: unknown) => {
      throw evaluationFailed(error, locate(error) ?? source, changed);
    });
    const definition = definitionOf(id, plugin, entries);
    const diagnostics = [...plugin.problems, ...changed];
    const { digest } = bundle;
    return { definition, manifest, config, source, rootDir, digest, diagnostics, sweep, locate };
  } catch (error) {
    sweep();
    throw error;
  }
}

/** Throws one error for all that keeps a plugin from loading. */
function refuseIfBroken(problems: readonly Diagnostic[]): void {
  const errors = problems.filter(({ level }) => level === "error");
  const last = errors.pop();
  if (!last) return;
  const message = [...errors.map(formatDiagnostic), last.message].join(" ");
  throw new HoldfastError(last.code, message, { field: last.field, remedy: last.remedy });
}

function idChanged(id: string, plugin: PluginDir): HoldfastError {
  const problem = `${plugin.manifestPath}: id is now "${plugin.id}", not "${id}".`;
  const remedy = "Reload the plugin under its new id.";
  return new HoldfastError("INVALID_MANIFEST", problem, { field: "id", remedy });
}

function dependencyFiles({ externals }: Bundle): Map<string, string> {
  const files = new Map<string, string>();
  for (const it of externals.values()) {
    if (it.kind === "dependency") files.set(it.specifier, it.file);
  }
  return files;
}

function locator(rootDir: string, inputs: Inputs): (error: unknown) => string | undefined {
  return (error) =>
    framesOf(error).find(({ file }) => inputs.has(file) || isOwnFile(rootDir, file))?.place;
}

/** A top-level `await` that never settles must not keep the host from starting. */
function withinLimit<T>(evaluation: Promise<T>, clock: Clock): Promise<T> {
  return new Promise((resolve, reject) => {
    const cancel = clock.after(EVALUATION_LIMIT_MS, () => {
      const problem = `Its modules were still running after ${EVALUATION_LIMIT_MS} ms.`;
      const remedy = "Move slow set-up from top-level await into a service.";
      reject(new HoldfastError("EVALUATION_TIMEOUT", problem, { remedy }));
    });
    evaluation.then(resolve, reject).finally(cancel);
  });
}

function evaluationFailed(error: unknown, place: string, changed: readonly Diagnostic[]): unknown {
  if (isHoldfastError(error, "MODULE_NOT_FOUND")) return error;
  if (isHoldfastError(error)) {
    const { code, problem, field, remedy } = error;
    return new HoldfastError(code, `${place}: ${problem}`, { field, remedy, cause: error });
  }
  const problem = `${place} threw while loading: ${messageOf(error).replace(/(?<![.?!])$/, ".")}`;
  const remedy = changed[0] ? formatDiagnostic(changed[0]) : "Fix the plugin and reload it.";
  return new HoldfastError("EVALUATION_FAILED", problem, { remedy, cause: error });
}
