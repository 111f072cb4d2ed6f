import { listPlugins, pluginLoading } from "@holdfast/host";
import { describePlugin } from "@holdfast/loader";
import { offlineSettingsOf } from "../offline-settings.js";
import type { CommonOptions } from "../settings.js";

/**
 * Whether a `check` is plainly ours, and not a plugin's command of that name. The usual way to
 * tell loads the configured plugins in this process, among them perhaps the one to be checked.
 */
export async function isOwnCheck(words: string[], options: CommonOptions): Promise<boolean> {
  const named = await Promise.all(words.slice(1).map((it) => describePlugin(it, pluginLoading)));
  const namesPlugin = named.some(({ problems }) => problems[0]?.code !== "MANIFEST_MISSING");
  if (!namesPlugin && !("static" in options)) return false;

  // What is wrong with the rest of the config is no concern of this command.
  const plugins = await offlineSettingsOf(options)
    .then((settings) => listPlugins({ ...settings, log: () => {} }))
    .catch(() => []);
  return !plugins.some(
    ({ enabled, manifest }) =>
      enabled && manifest?.cliCommands?.some(({ name }) => name === "check"),
  );
}
