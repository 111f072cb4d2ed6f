import type { HostConfig } from "@holdfast/registry-core";
import type { DirectivePolicy, Directives, ProviderSettings, SpeechProvider } from "@holdfast/tts";
import { parseDirectives } from "@holdfast/tts/directives";
import { speechOf } from "./speech-host.js";
import { normalizeOptionalLowercaseString } from "./string-coerce-runtime.js";

export { settingsFor as resolveEffectiveTtsConfig } from "@holdfast/tts";
export * from "./speech-provider.js";
export {
  asBoolean,
  asFiniteNumber,
  asOptionalRecord as asObject,
  normalizeOptionalLowercaseString as normalizeSpeechProviderId,
  normalizeOptionalString as trimToUndefined,
} from "./string-coerce-runtime.js";

interface ParseOptions {
  cfg?: HostConfig;
  /** In place of the host's. */
  providers?: readonly SpeechProvider[];
  providerConfigs?: Record<string, ProviderSettings>;
  preferredProviderId?: string;
}

export function listSpeechProviders(cfg?: HostConfig): SpeechProvider[] {
  return speechOf(cfg).providers();
}

export function getSpeechProvider(id = "", cfg?: HostConfig): SpeechProvider | undefined {
  return speechOf(cfg).provider(id);
}

export function canonicalizeSpeechProviderId(id?: string, cfg?: HostConfig): string | undefined {
  return normalizeOptionalLowercaseString(getSpeechProvider(id, cfg)?.id ?? id);
}

export function parseTtsDirectives(
  text: string,
  policy: DirectivePolicy,
  { cfg, providers, providerConfigs, preferredProviderId }: ParseOptions = {},
): Directives {
  const readers = (providers ?? (cfg ? listSpeechProviders(cfg) : [])).map((provider) => ({
    provider,
    providerConfig: () => providerConfigs?.[provider.id],
    // Nothing is held here, so there is nothing for the work to keep.
    track: (work: PromiseLike<unknown>) => void Promise.allSettled([work]),
  }));
  return parseDirectives(text, policy, { readers, primary: preferredProviderId });
}
