import { HoldfastError, isHoldfastError, type Logger, messageOf } from "@holdfast/registry-core";
import { EVENT_LENGTH } from "../limits.js";
import { isPluginError, PLUGIN_ERROR_CODES } from "../sdk/plugin-error.js";
import type { Masker } from "./masker.js";

/** Whose words are being reported. */
export interface Speaker {
  readonly instanceId: string;
  readonly pluginId: string;
  readonly masker: Masker;
}

export function logEvent(
  write: Logger["info"],
  masker: Masker,
  event: unknown,
  about: Record<string, string>,
): void {
  const text = masker.text(messageOf(event)).slice(0, EVENT_LENGTH);
  write(JSON.stringify({ event: text, ...about }));
}

/** The original is never kept as `cause`, since its message and stack are not masked. */
export function mapError({ instanceId, pluginId, masker }: Speaker, error: unknown): HoldfastError {
  if (isHoldfastError(error)) {
    const { field, remedy, retryable, details } = error;
    const options = masker.mask({ field, remedy, retryable, details });
    return new HoldfastError(error.code, masker.text(error.problem), { ...options, pluginId });
  }
  const pluginError = isPluginError(error);
  const code = pluginError ? PLUGIN_ERROR_CODES.find((known) => known === error.code) : undefined;
  return new HoldfastError(`PLUGIN_${code ?? "FAILED"}`, masker.text(messageOf(error)), {
    pluginId,
    retryable: pluginError && error.retryable,
    details: { instanceId, pluginError },
  });
}
