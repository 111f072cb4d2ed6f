import type { PluginList, PluginRow } from "@holdfast/loader";
import { type GenerationInfo, messageOf } from "@holdfast/registry-core";
import { callHost } from "../remote.js";
import { runningHosts } from "../running-host.js";
import { type CommonOptions, settingsOf } from "../settings.js";

/** What one running host made of a change on disk. */
export interface HostOutcome {
  url: string;
  plugin?: PluginRow | undefined;
  /** The generation that served before still does, and the plugin has an error. */
  keptEarlier?: boolean;
  /** Whether a generation from before the change is still alive. */
  usesEarlier: boolean;
  /** Why the host could not be told. */
  error?: string;
}

/** Has each host on the data directory look at the disk again. */
export async function tellHosts(id: string, options: CommonOptions): Promise<HostOutcome[]> {
  const hosts = await runningHosts(settingsOf(options).dataDir);
  return Promise.all(
    hosts.map(({ url }) =>
      tellHost(id, url, options).catch((error: unknown) => ({
        url,
        usesEarlier: true,
        error: messageOf(error),
      })),
    ),
  );
}

async function tellHost(id: string, url: string, options: CommonOptions): Promise<HostOutcome> {
  const at = { ...options, url };
  async function generations(): Promise<GenerationInfo[]> {
    const all = await callHost<{ generations: GenerationInfo[] }>(at, "plugins.holds");
    return all.generations.filter(({ pluginId }) => pluginId === id);
  }

  const before = new Set((await generations()).map(({ generation }) => generation));
  const { plugins } = await callHost<PluginList>(at, "plugins.rescan");
  const earlier = (await generations()).filter(({ generation }) => before.has(generation));
  const plugin = plugins.find((it) => it.id === id);
  const hasError = plugin?.diagnostics.some(({ level }) => level === "error") ?? false;
  const keptEarlier = hasError && earlier.some(({ state }) => state === "active");
  return { url, plugin, keptEarlier, usesEarlier: earlier.length > 0 };
}

/** Only the hosts' word on this very plugin frees a version while they run. */
export function mayBeInUse(
  version: { id: string },
  id: string,
  hosts: readonly HostOutcome[],
): boolean {
  return hosts.some(({ usesEarlier }) => usesEarlier || version.id !== id);
}
