import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { type Host, pluginLoading } from "@holdfast/host";
import { pluginAt } from "@holdfast/loader";
import {
  type Diagnostic,
  type Generation,
  isHoldfastError,
  type LoadError,
  type PluginSettings,
  type PluginStatus,
  type Registration,
  valueAt,
} from "@holdfast/registry-core";
import { catchFaults } from "../faults.js";
import { print, printDiagnostics, printJson, printTable, withProgress } from "../output.js";
import { keepStdoutForJson, withPrivateHost } from "../private-host.js";
import { type CommonOptions, settingsOf } from "../settings.js";

interface Inspection {
  id: string;
  version: string | undefined;
  description: string | undefined;
  status: PluginStatus["status"];
  registrations: Registration[];
  diagnostics: readonly Diagnostic[];
}

type Entries = Record<string, PluginSettings & { config?: Record<string, unknown> }> | undefined;

export async function inspect(path: string, options: CommonOptions): Promise<void> {
  if (options.json) keepStdoutForJson();
  // The plugin may be a stranger's, and what it stores while loading must not reach real data.
  const dataDir = await mkdtemp(join(tmpdir(), "holdfast-inspect-"));
  try {
    const faults: Diagnostic[] = [];
    const apart = { ...settingsOf(options), dataDir, storeInMemory: true };
    const inspecting = withPrivateHost(apart, (host) => {
      catchFaults(host, (fault) => faults.push(fault));
      return loadAlone(host, path);
    });
    const inspection = await withProgress("Loading the plugin", inspecting);
    inspection.diagnostics = [...inspection.diagnostics, ...faults];
    if (faults.length > 0 && inspection.status === "active") inspection.status = "degraded";
    if (inspection.status === "failed") process.exitCode = 1;
    if (options.json) printJson(inspection);
    else printInspection(inspection);
  } finally {
    await rm(dataDir, { recursive: true, force: true });
  }
}

async function loadAlone({ registry }: Host, path: string): Promise<Inspection> {
  const { id, manifest } = await pluginAt(path, pluginLoading);
  const entries = valueAt(registry.config, "plugins.entries") as Entries;
  const { config, ...settings } = entries?.[id] ?? {};
  const { secrets } = registry;
  const about = { id, version: manifest?.version, description: manifest?.description };

  try {
    const source = await pluginAt(path, { ...pluginLoading, config, settings, secrets });
    const { status } = await registry.load(source);
    const generation = registry.generation(id) as Generation;
    // The generation's own list, which will also hear of what its disposal finds.
    const { diagnostics } = generation;
    return { ...about, status, registrations: generation.registrations(), diagnostics };
  } catch (error) {
    if (!isHoldfastError(error) || !("diagnostics" in error)) throw error;
    const { diagnostics } = error as LoadError;
    return { ...about, status: "failed", registrations: [], diagnostics };
  }
}

function printInspection(inspection: Inspection): void {
  const { id, version, description, status, registrations, diagnostics } = inspection;
  print(`${[id, version].filter(Boolean).join(" ")}: ${status}`);
  if (description) print(description);
  if (registrations.length > 0) print();
  printTable(registrations.map(({ kind, name = "" }) => [kind, name]));
  printDiagnostics(diagnostics);
}
