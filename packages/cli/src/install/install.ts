import { basename } from "node:path";
import { listPlugins, pluginLoading } from "@holdfast/host";
import { type DiscoveredPlugin, pluginAt } from "@holdfast/loader";
import {
  formatDiagnostic,
  HoldfastError,
  messageOf,
  problemOf,
  valueAt,
} from "@holdfast/registry-core";
import { interruptSignal } from "../interrupt.js";
import { printJson, withProgress } from "../output.js";
import { type CommonOptions, settingsOf } from "../settings.js";
import { installDependencies, readPackageJson } from "./dependencies.js";
import { fetchPackage } from "./fetch.js";
import { type HostOutcome, mayBeInUse, tellHosts } from "./hosts.js";
import { type Installation, printInstallation } from "./report.js";
import { type Source, sourceOf, withoutCredentials } from "./spec.js";
import { type Draft, type Version, Versions } from "./versions.js";

export interface InstallOptions extends CommonOptions {
  allowScripts?: boolean | undefined;
}

interface Prepared {
  plugin: DiscoveredPlugin;
  skippedScripts: string[];
}

export async function install(spec: string, options: InstallOptions): Promise<void> {
  try {
    const installation = await installSpec(spec, options);
    if (!installation.ok) process.exitCode = 1;
    if (options.json) printJson(installation);
    else printInstallation(installation);
  } catch (error) {
    const { code } = problemOf(error, "INSTALL_FAILED");
    throw new HoldfastError(code, withoutCredentials(messageOf(error), spec.trim()));
  }
}

async function installSpec(spec: string, options: InstallOptions): Promise<Installation> {
  const source = sourceOf(spec);
  const shown = source.kind === "file" ? source.path : withoutCredentials(spec.trim(), spec.trim());
  const settings = settingsOf(options);
  // First, so that a broken config stops the command while nothing has changed.
  const others = await listPlugins(settings);

  const signal = interruptSignal();
  const versions = new Versions(settings.dataDir);
  const draft = await versions.draft();
  let prepared: Prepared;
  let version: Version;
  let replaced: Version | undefined;
  try {
    prepared = await withProgress("Installing", prepare(source, draft, options, signal));
    const { id, manifest } = prepared.plugin;
    replaced = await versions.current(id);
    version = await versions.finish(draft, { id, version: manifest?.version, source: shown });
    signal.throwIfAborted();
    await versions.activate(version);
  } catch (error) {
    await versions.discard(draft);
    throw error;
  }

  const { id } = version;
  const hosts = await tellHosts(id, options);
  const refusal = hosts.map(refusalOf).find(Boolean);
  if (replaced && refusal) {
    await versions.activate(replaced);
    await tellHosts(id, options);
    // Another host may have loaded it meanwhile.
    if (hosts.every(refusalOf)) await versions.discard(draft);
    const problem = `The new version of "${id}" did not load, so the earlier one stays. ${refusal}`;
    throw new HoldfastError("LOAD_FAILED", problem);
  }
  // The one just replaced stays in any case: a host inside another program cannot be asked.
  const isReplaced = ({ dir }: Version): boolean => basename(dir) === basename(replaced?.dir ?? "");
  await versions.sweep((it) => isReplaced(it) || mayBeInUse(it, id, hosts));

  const found = (await listPlugins(settings)).find((it) => it.rootDir === draft.packageDir);
  return {
    ok: !hosts.some(failedToLoad),
    id,
    version: version.version,
    source: shown,
    path: draft.packageDir,
    replaced: replaced && { version: replaced.version, source: replaced.source },
    hidesBundled: others.some((it) => it.id === id && it.origin === "bundled" && !replaced),
    disabledReason: found?.disabledReason,
    requiredSettings: (valueAt(prepared.plugin, "manifest.configSchema.required") ??
      []) as string[],
    skippedScripts: prepared.skippedScripts,
    hosts: hosts.map(({ url, plugin, error }) => {
      return { url, status: plugin?.status, diagnostics: plugin?.diagnostics ?? [], error };
    }),
  };
}

async function prepare(
  source: Source,
  draft: Draft,
  { allowScripts = false }: InstallOptions,
  signal: AbortSignal,
): Promise<Prepared> {
  await fetchPackage(source, draft, signal);
  // Before its dependencies and scripts, which a mistyped name must not get.
  if (!(await pluginAt(draft.packageDir, pluginLoading)).manifest) await readPlugin(draft, []);

  const packageJson = await readPackageJson(draft.packageDir);
  const scripts = { allowed: allowScripts, fromGit: source.kind === "git" };
  const skippedScripts = await installDependencies(draft, packageJson, scripts, signal);
  return { plugin: await readPlugin(draft, skippedScripts), skippedScripts };
}

/** As a host would read it. None of its code runs. */
async function readPlugin(draft: Draft, skippedScripts: string[]): Promise<DiscoveredPlugin> {
  const { packageDir, workDir: dataDir } = draft;
  const found = await listPlugins({ dataDir, pluginPaths: [packageDir], bundledPaths: [] });
  const plugin = found.find(({ rootDir }) => rootDir === packageDir);
  const errors = plugin?.problems.filter(({ level }) => level === "error") ?? [];
  if (plugin && errors.length === 0) return plugin;

  const why =
    !plugin || errors[0]?.code === "MANIFEST_MISSING"
      ? "It has no holdfast.plugin.json or openclaw.plugin.json at its root."
      : errors.map(formatDiagnostic).join(" ").replaceAll(`${packageDir}/`, "");
  const remedy =
    skippedScripts.length > 0
      ? `If its scripts (${skippedScripts.join(", ")}) build it, and you trust it, add --allow-scripts.`
      : undefined;
  throw new HoldfastError("NOT_A_PLUGIN", `The package is not a usable plugin. ${why}`, { remedy });
}

/** Missing settings are the operator's next step, and no reason to undo the install. */
function faultsOf({ plugin }: HostOutcome): string[] {
  return (plugin?.diagnostics ?? [])
    .filter(({ level, code }) => level === "error" && code !== "INVALID_PLUGIN_CONFIG")
    .map(formatDiagnostic);
}

function refusalOf(host: HostOutcome): string {
  return host.keptEarlier ? faultsOf(host).join(" ") : "";
}

function failedToLoad(host: HostOutcome): boolean {
  return (
    host.error !== undefined || (host.plugin?.status === "failed" && faultsOf(host).length > 0)
  );
}
