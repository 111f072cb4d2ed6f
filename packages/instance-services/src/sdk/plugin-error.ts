export const PLUGIN_ERROR_CODES = [
  "INVALID_CONFIG",
  "INVALID_INPUT",
  "ACCESS_DENIED",
  "NOT_FOUND",
  "CONFLICT",
  "RESOURCE_LIMIT",
  "RATE_LIMITED",
  "UNSUPPORTED",
  "NETWORK",
  "IO",
  "INVALID_DATA",
  "SERVICE",
  "FAILED",
] as const;

export type PluginErrorCode = (typeof PLUGIN_ERROR_CODES)[number];

/** A failure that the host reports as `PLUGIN_<code>`. */
export class PluginError extends Error {
  override readonly name: string = "PluginError";
  readonly code: PluginErrorCode;
  /** Whether trying again may help. The host never infers it from the code. */
  readonly retryable: boolean;

  constructor(code: PluginErrorCode, message: string, retryable = false) {
    super(message);
    this.code = code;
    this.retryable = retryable;
  }
}

/** Goes by shape, since a plugin may bundle its own copy of the class. */
export function isPluginError(
  error: unknown,
): error is Error & { code: string; retryable: boolean } {
  if (typeof error !== "object" || error === null) return false;
  const { name, code, message, retryable } = error as Record<string, unknown>;
  const hasTexts = typeof code === "string" && typeof message === "string";
  return name === "PluginError" && hasTexts && typeof retryable === "boolean";
}
