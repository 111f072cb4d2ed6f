import { readStoreKey, storeConfigOf } from "@holdfast/host";
import { type CommonOptions, type Settings, settingsOf } from "./settings.js";

/** For help and an author's commands, which must neither touch nor wait for a shared database. */
export async function offlineSettingsOf(
  options: CommonOptions,
): Promise<Settings & { storeInMemory: boolean }> {
  const settings = settingsOf(options);
  const storeInMemory = storeConfigOf({}, await readStoreKey(settings)) !== undefined;
  return { ...settings, storeInMemory };
}
