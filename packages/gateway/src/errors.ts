import {
  HoldfastError,
  isHoldfastError,
  isPlainObject,
  messageOf,
  redactJson,
  type Scope,
  type Secrets,
} from "@holdfast/registry-core";
import type { GatewayError } from "./plugin.js";

const WIRE_CODES: ReadonlySet<string> = new Set([
  "INVALID_REQUEST",
  "FORBIDDEN",
  "UNAVAILABLE",
  "NOT_PAIRED",
  "NOT_LINKED",
  "AGENT_TIMEOUT",
  "APPROVAL_NOT_FOUND",
]);

const LONGEST_QUOTE = 200;

export function invalidRequest(message: string, details?: Record<string, unknown>): HoldfastError {
  return new HoldfastError("INVALID_REQUEST", message, { details });
}

/** Any other code that clients do not know reaches them as `UNAVAILABLE`. */
export function blameCaller(thrown: unknown, mistakes: readonly string[] = []): unknown {
  if (!isHoldfastError(thrown) || !mistakes.includes(thrown.code)) return thrown;
  const { code, message, field, details, retryable } = thrown;
  // What may work if it is sent again was no mistake.
  return retryable ? thrown : invalidRequest(message, { code, field, ...details });
}

export function missingScope(scope: Scope): HoldfastError {
  return new HoldfastError("FORBIDDEN", `The caller lacks the scope ${scope}.`, {
    remedy: "Use a token that has it, and ask for it when connecting.",
    details: { code: "MISSING_SCOPE", missingScope: scope, requiredScopes: [scope] },
  });
}

export function unknownMethod(name: string): HoldfastError {
  const quoted = name.length > LONGEST_QUOTE ? "of so long a name" : `"${name}"`;
  return invalidRequest(`There is no method ${quoted}.`, { code: "UNKNOWN_METHOD" });
}

export function tooLarge(limit: number): HoldfastError {
  return invalidRequest(`The body is larger than ${limit} bytes.`, { code: "TOO_LARGE", limit });
}

export function tooManyCalls(limit: number): HoldfastError {
  return new HoldfastError("TOO_MANY_CALLS", `This connection has ${limit} calls in flight.`, {
    retryable: true,
    remedy: "Wait for an answer first.",
    details: { limit },
  });
}

export function stillStarting(): HoldfastError {
  return new HoldfastError("UNAVAILABLE", "The gateway is still starting.", {
    retryable: true,
    details: { reason: "startup-sidecars", retryAfterMs: 500 },
  });
}

export function shuttingDown(): HoldfastError {
  return new HoldfastError("HOST_CLOSING", "The gateway is shutting down.", { retryable: true });
}

export function invalidOption(field: string, problem: string, remedy: string): HoldfastError {
  return new HoldfastError("INVALID_CONFIG", `gateway.${field} ${problem}.`, {
    field: `gateway.${field}`,
    remedy,
  });
}

/** What a client is told of something thrown. */
export function thrownError(thrown: unknown, secrets: Secrets): GatewayError {
  const message = messageOf(thrown);
  if (!isHoldfastError(thrown)) return safeError({ message }, secrets);

  const { code, details } = thrown;
  const shared = { message, retryable: thrown.retryable, retryAfterMs: details?.retryAfterMs };
  if (WIRE_CODES.has(code)) return safeError({ ...shared, code, details }, secrets);
  return safeError({ ...shared, details: { code, ...details } }, secrets);
}

/** What a client is told of `respond(false, payload, error)`, however loosely it was filled in. */
export function respondedError(payload: unknown, error: unknown, secrets: Secrets): GatewayError {
  const given = error ?? (isPlainObject(payload) ? (payload.error ?? payload) : payload);
  if (given instanceof Error) return thrownError(given, secrets);

  const fields = isPlainObject(given) ? given : { message: given };
  // A failure has no payload on the wire, so this is the only place for what the plugin put there.
  const details = fields.details ?? (isPlainObject(payload) ? payload : undefined);
  return safeError({ ...fields, details }, secrets);
}

/** Always well formed, since clients drop a frame whose error is not, and go on waiting. */
function safeError(fields: Record<string, unknown>, secrets: Secrets): GatewayError {
  const { code, message, retryable, retryAfterMs } = fields;
  const error: GatewayError = {
    code: isText(code) ? secrets.redact(code) : "UNAVAILABLE",
    message: isText(message) ? secrets.redact(message) : "The call failed and gave no reason.",
  };
  const details = redactedCopy(fields.details, secrets);
  if (details !== undefined) error.details = details;
  if (retryable === true) error.retryable = true;
  if (typeof retryAfterMs === "number" && Number.isFinite(retryAfterMs) && retryAfterMs >= 0) {
    error.retryAfterMs = Math.ceil(retryAfterMs);
  }
  return error;
}

function redactedCopy(details: unknown, secrets: Secrets): unknown {
  if (details === undefined) return undefined;
  try {
    return redactJson(JSON.parse(JSON.stringify(details)), secrets);
  } catch {
    // The failure itself still reaches the caller, without details that are not JSON.
    return undefined;
  }
}

export function isText(value: unknown): value is string {
  return typeof value === "string" && value !== "";
}
