import type { IncomingMessage, ServerResponse } from "node:http";
import {
  type Clock,
  HoldfastError,
  isHoldfastError,
  messageOf,
  redactJson,
  type Registry,
} from "@holdfast/registry-core";
import { isStoreOutage } from "@holdfast/registry-core/store-retry";

/** How long the rest of a refused body is read and dropped. */
const LINGER_MS = 30_000;

const STATUS: ReadonlyMap<string, number> = new Map([
  ["INVALID_REQUEST", 400],
  ["INVALID_INPUT", 400],
  ["INVALID_PARAMS", 400],
  ["AUTH_TOKEN_MISSING", 401],
  ["AUTH_TOKEN_MISMATCH", 401],
  ["FORBIDDEN", 403],
  ["MISSING_SCOPE", 403],
  ["NOT_FOUND", 404],
  ["PLUGIN_NOT_FOUND", 404],
  ["METHOD_NOT_ALLOWED", 405],
  ["UPLOAD_STALLED", 408],
  ["CONFLICT", 409],
  ["PLUGIN_CONFLICT", 409],
  ["FILE_TOO_LARGE", 413],
  ["NOT_MULTIPART", 415],
  ["RANGE_NOT_SATISFIABLE", 416],
  ["INVALID_IMAGE", 422],
  ["REJECTED", 422],
  ["UNSUPPORTED", 422],
  ["RATE_LIMITED", 429],
  ["AUTH_RATE_LIMITED", 429],
  ["TIMEOUT", 504],
]);

export function sendJson(res: ServerResponse, status: number, value: unknown): void {
  res.end(startJson(res, status, value));
}

export function requireMethod(res: ServerResponse, allowed: readonly string[]): void {
  if (allowed.includes(res.req.method ?? "")) return;
  res.setHeader("allow", allowed.join(", "));
  throw new HoldfastError("METHOD_NOT_ALLOWED", `Use ${allowed.join(" or ")} here.`);
}

/** Aborts if the client leaves before it has its answer. */
export function leavingSignal(res: ServerResponse): AbortSignal {
  const controller = new AbortController();
  const onClose = (): void => {
    if (!res.writableEnded) controller.abort(new HoldfastError("CANCELLED", "The client left."));
  };
  if (res.destroyed) onClose();
  else res.once("close", onClose);
  return controller.signal;
}

/** A visitor with no token is not told why the host or a plugin failed: that goes to the log. */
export function sendFailure(
  { logger, secrets, clock }: Registry,
  res: ServerResponse,
  thrown: unknown,
  { hasToken }: { hasToken: boolean },
): void {
  if (res.destroyed) return;
  const error = isHoldfastError(thrown) ? thrown : new HoldfastError("FAILED", messageOf(thrown));
  const { retryable } = error;
  const code = codeOf(error);
  const status = statusOf(code, retryable);
  // The store logs its own outage, once.
  if (status >= 500 && !isStoreOutage(error)) {
    logger.error(`A ${res.req.method} request for files failed: ${error.message}`);
  }
  // Part of an answer is broken off, so that it cannot pass for the whole.
  if (res.headersSent) return void res.destroy();

  const isHidden = !hasToken && (status >= 500 || code.startsWith("PLUGIN_"));
  const message = isHidden ? "The file could not be handled." : error.message;
  const details = { ...(isHidden ? {} : error.details), code };
  const retryAfterMs = Number(error.details?.retryAfterMs ?? (status === 503 ? 1000 : 0));
  if (retryAfterMs > 0) res.setHeader("retry-after", Math.ceil(retryAfterMs / 1000));
  if (status === 401) res.setHeader("www-authenticate", "Bearer");

  const told = { code, message, details, ...(retryable && { retryable }) };
  res.write(startJson(res, status, { ok: false, error: redactJson(told, secrets) }));
  afterBody(res.req, clock, () => res.end());
}

/** The gateway's refusals have their exact code in the details. */
function codeOf({ code, details }: HoldfastError): string {
  const exact = details?.code;
  return typeof exact === "string" && STATUS.has(exact) ? exact : code;
}

function statusOf(code: string, retryable: boolean): number {
  const fault = code.startsWith("PLUGIN_") ? 502 : 500;
  return STATUS.get(code) ?? (retryable ? 503 : fault);
}

function startJson(res: ServerResponse, status: number, value: unknown): string {
  const body = JSON.stringify(value);
  res.writeHead(status, {
    "content-type": "application/json; charset=utf-8",
    "content-length": Buffer.byteLength(body),
    "cache-control": "no-store",
    "x-content-type-options": "nosniff",
  });
  return body;
}

/** Ending may close the connection, and a client that is still sending would lose the answer. */
function afterBody(req: IncomingMessage, clock: Clock, end: () => void): void {
  if (req.complete) return end();
  const cancel = clock.after(LINGER_MS, () => req.socket.destroy());
  req.once("end", end).once("close", cancel).resume();
}
