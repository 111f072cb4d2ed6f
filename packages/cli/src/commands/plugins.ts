import type {
  OnReplicas,
  PluginList,
  PluginRow,
  ReloadResult,
  SetEnabledResult,
} from "@holdfast/loader";
import { countOf, print, printDiagnostics, printJson, printTable } from "../output.js";
import { callHost, type RemoteOptions } from "../remote.js";

export async function list(options: RemoteOptions): Promise<void> {
  const payload = await callHost<PluginList>(options, "plugins.list");
  if (options.json) printJson(payload);
  else printPlugins(payload);
}

export async function reload(ids: readonly string[], options: RemoteOptions): Promise<void> {
  // An operator who has edited a plugin's config expects the reload to use it.
  const config = await callHost<OnReplicas>(options, "config.reload");
  reportReplicas("The config was not read", config);
  const plugins = ids.map((pluginId) => ({ pluginId }));
  const result = await callHost<ReloadResult & OnReplicas>(options, "plugins.reload", { plugins });
  reportReplicas("The reload failed", result);
  if (options.json) return printJson(result);
  print(`Reloaded ${result.pluginIds.join(", ")}${whereOf(result)}.`);
  printDiagnostics(result.diagnostics);
}

export async function setEnabled(
  pluginId: string,
  enabled: boolean,
  options: RemoteOptions,
): Promise<void> {
  const params = { pluginId, enabled };
  const result = await callHost<SetEnabledResult & OnReplicas>(
    options,
    "plugins.setEnabled",
    params,
  );
  reportReplicas("The change is stored, but has not taken effect", result);
  if (options.json) return printJson(result);
  print(`${pluginId} is ${result.plugin.status}${whereOf(result)}.`);
  printDiagnostics(result.plugin.diagnostics);
}

function whereOf({ replicas }: OnReplicas): string {
  return replicas ? ` on ${countOf(replicas.filter(({ ok }) => ok).length, "replica")}` : "";
}

/** A change that some replica lacks fails the command. */
function reportReplicas(problem: string, { replicas = [] }: OnReplicas): void {
  for (const replica of replicas) {
    if (replica.ok) continue;
    const which = replica.id === "others" ? "the other replicas" : `the replica ${replica.id}`;
    process.stderr.write(`holdfast: ${problem} on ${which}: ${replica.message}\n`);
    process.exitCode = 1;
  }
}

export function printPlugins({ plugins, diagnostics }: PluginList): void {
  if (plugins.length === 0) print("No plugins were found. Name some in plugins.load.paths.");
  else printTable([["PLUGIN", "STATUS", "VERSION", "ABOUT"], ...plugins.map(rowOf)]);
  printDiagnostics([...plugins.flatMap((plugin) => plugin.diagnostics), ...diagnostics]);
}

function rowOf({
  id,
  status,
  version = "-",
  description = "",
  disabledReason,
}: PluginRow): string[] {
  return [id, status, version, disabledReason ?? description];
}
