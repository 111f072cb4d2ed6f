import { HoldfastError, isHoldfastError, messageOf, type Secrets } from "@holdfast/registry-core";

export function invalidInput(field: string, problem: string, remedy?: string): HoldfastError {
  return new HoldfastError("INVALID_INPUT", problem, { field, remedy });
}

export function hostClosing(): HoldfastError {
  return new HoldfastError("HOST_CLOSING", "The host is closing.", { retryable: true });
}

export function previewClosed(key: string): HoldfastError {
  return new HoldfastError(
    "PREVIEW_CLOSED",
    `${key} was closed while its preview was being built.`,
  );
}

export function eventStale(key: string): HoldfastError {
  return new HoldfastError("EVENT_STALE", `A later event of ${key} is already known.`);
}

/** A caller may abort with any reason, and is answered with a code all the same. */
export function abortError(signal: AbortSignal): HoldfastError {
  const reason: unknown = signal.reason;
  if (isHoldfastError(reason)) return reason;
  return new HoldfastError("CANCELLED", "The fork was cancelled.", { cause: reason });
}

/** A copy without its cause, which may quote a connection URL. */
export function withoutSecrets(error: unknown, secrets: Secrets): HoldfastError {
  if (!isHoldfastError(error)) {
    return new HoldfastError("FORK_FAILED", secrets.redact(messageOf(error)));
  }
  const { code, problem, field, remedy, retryable, details } = error;
  const options = { field, retryable, details, remedy: remedy && secrets.redact(remedy) };
  return new HoldfastError(code, secrets.redact(problem), options);
}
