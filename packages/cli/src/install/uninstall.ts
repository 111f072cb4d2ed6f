import { HoldfastError } from "@holdfast/registry-core";
import { print, printJson } from "../output.js";
import { type CommonOptions, settingsOf } from "../settings.js";
import { mayBeInUse, tellHosts } from "./hosts.js";
import { Versions } from "./versions.js";

export async function uninstall(id: string, options: CommonOptions): Promise<void> {
  const { dataDir } = settingsOf(options);
  const versions = new Versions(dataDir);
  if (!id || !(await versions.current(id))) {
    throw new HoldfastError("INVALID_REQUEST", `No plugin "${id}" is installed in ${dataDir}.`, {
      remedy:
        "Give the id that `holdfast plugins list` shows. A plugin that `plugins install` did not bring can be disabled, or taken out of plugins.load.paths.",
    });
  }

  await versions.deactivate(id);
  const hosts = await tellHosts(id, options);
  const kept = await versions.sweep((version) => mayBeInUse(version, id, hosts));
  const filesKept = kept.some((version) => version.id === id);
  const ok = hosts.every(({ error }) => error === undefined);
  if (!ok) process.exitCode = 1;
  if (options.json) {
    return printJson({ ok, id, filesKept, hosts: hosts.map(({ url, error }) => ({ url, error })) });
  }

  print(`Uninstalled ${id}. Its settings and stored state are kept.`);
  for (const { url, error } of hosts) {
    if (error) print(`The host at ${url} runs it until it restarts. ${error}`);
  }
  if (filesKept) print("Its files are still in use. A later install or uninstall removes them.");
}
