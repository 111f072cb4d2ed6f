import { concealProviderKeys } from "@holdfast/ai-sdk/runner";
import { concealPreviewSecrets } from "@holdfast/previews";
import type { HostConfig, Registry } from "@holdfast/registry-core";
import { concealSandboxKeys } from "@holdfast/sandbox";
import { concealSpeechKeys } from "@holdfast/tts";
import { concealStorageSecrets } from "./storage.js";
import { concealStoreUrl } from "./store-config.js";

/** Keeps a config's keys and passwords out of logs and errors, also before any of it is applied. */
export function concealConfigSecrets(config: HostConfig, secrets: Registry["secrets"]): void {
  concealProviderKeys(config, secrets);
  concealSpeechKeys(config, secrets);
  concealSandboxKeys(config, secrets);
  concealPreviewSecrets(config, secrets);
  concealStoreUrl(config, secrets);
  concealStorageSecrets(config, secrets);
}
