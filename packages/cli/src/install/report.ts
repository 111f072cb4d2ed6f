import type { Diagnostic } from "@holdfast/registry-core";
import { print, printDiagnostics } from "../output.js";

export interface Installation {
  /** False if a running host could not be told, or could not load it. */
  ok: boolean;
  id: string;
  version: string | undefined;
  source: string;
  path: string;
  replaced: { version: string | undefined; source: string } | undefined;
  hidesBundled: boolean;
  disabledReason: string | undefined;
  requiredSettings: string[];
  skippedScripts: string[];
  hosts: {
    url: string;
    status: string | undefined;
    diagnostics: readonly Diagnostic[];
    error: string | undefined;
  }[];
}

export function printInstallation(installation: Installation): void {
  const { id, version, source, replaced, skippedScripts, disabledReason } = installation;
  print(`Installed ${[id, version].filter(Boolean).join(" ")} from ${source}.`);
  if (replaced) print(`It replaces ${replaced.version ?? "the one"} from ${replaced.source}.`);
  if (installation.hidesBundled) print(`It takes the place of the bundled plugin "${id}".`);
  if (skippedScripts.length > 0) {
    print(`Scripts were not run: ${skippedScripts.join(", ")}.`);
    print("If it needs them, and you trust it, install it again with --allow-scripts.");
  }
  if (disabledReason) print(`It stays off: ${disabledReason}.`);
  else if (installation.hosts.length === 0) printNextSteps(installation);
  else for (const host of installation.hosts) printHost(id, host);
}

function printNextSteps({ id, requiredSettings }: Installation): void {
  print("No host is running. It loads when one starts.");
  if (requiredSettings.length > 0) {
    print(`It needs these under plugins.entries.${id}.config: ${requiredSettings.join(", ")}.`);
  }
  print("`holdfast doctor` loads it now, and names any setting or grant that it lacks.");
}

function printHost(
  id: string,
  { url, status, diagnostics, error }: Installation["hosts"][0],
): void {
  if (error) return print(`The host at ${url} loads it at its next start. ${error}`);
  print(`On the host at ${url}, it is ${status}.`);
  printDiagnostics(diagnostics);
  if (status === "active") return;
  print(`\nSettings and grants go under plugins.entries.${id} in the config.`);
  print(`After a change, run \`holdfast plugins reload ${id}\`.`);
}
