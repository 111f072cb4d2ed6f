import type { ServerResponse } from "node:http";
import {
  HoldfastError,
  isHoldfastError,
  messageOf,
  redactJson,
  type Registry,
} from "@holdfast/registry-core";
import { isStoreOutage } from "@holdfast/registry-core/store-retry";

const STATUS: ReadonlyMap<string, number> = new Map([
  ["INVALID_INPUT", 400],
  ["AUTH_TOKEN_MISSING", 401],
  ["AUTH_TOKEN_MISMATCH", 401],
  ["SIGNATURE_MISMATCH", 401],
  ["FORBIDDEN", 403],
  ["NOT_FOUND", 404],
  ["PREVIEW_NOT_FOUND", 404],
  ["WORKSPACE_NOT_FOUND", 404],
  ["YARD_NOT_FOUND", 404],
  ["METHOD_NOT_ALLOWED", 405],
  ["PREVIEW_CLOSED", 409],
  ["YARD_EPHEMERAL", 409],
  ["TOO_LARGE", 413],
  ["SOURCE_CORRUPT", 422],
  ["OBJECT_NOT_CARRIED", 422],
  ["CONSTRAINT_NOT_MET", 422],
  ["REDACTION_IMPOSSIBLE", 422],
  ["RIGHTS_MISSING", 422],
  ["FORK_NOT_ISOLATED", 422],
  ["AUTH_RATE_LIMITED", 429],
  ["SOURCE_UNREADABLE", 502],
  ["DISK_FULL", 507],
]);

export function sendJson(res: ServerResponse, status: number, value: unknown): void {
  const body = JSON.stringify(value);
  res.writeHead(status, {
    "content-type": "application/json; charset=utf-8",
    "content-length": Buffer.byteLength(body),
    "cache-control": "no-store",
    "x-content-type-options": "nosniff",
  });
  res.end(body);
}

export function requireMethod(res: ServerResponse, allowed: string): void {
  if (res.req.method === allowed) return;
  res.setHeader("allow", allowed);
  throw new HoldfastError("METHOD_NOT_ALLOWED", `Use ${allowed} here.`);
}

/** An error with no code is a fault of the host's: its text goes to the log alone. */
export function sendFailure(
  { logger, secrets }: Registry,
  res: ServerResponse,
  thrown: unknown,
): void {
  const { req } = res;
  // Someone who leaves in the middle of a request has started nothing.
  if (!req.complete && req.destroyed) return;
  const error = isHoldfastError(thrown)
    ? thrown
    : new HoldfastError("FAILED", "The request failed. The host's log has the cause.");
  const { code, message, field, retryable } = error;
  const status = STATUS.get(code) ?? (retryable ? 503 : 500);
  // After a hang-up, the log is the only place to learn why an open failed.
  // The store logs its own outage, once.
  if ((status >= 500 && !isStoreOutage(error)) || res.destroyed) {
    logger.error(`A request for previews failed: ${messageOf(thrown)}`);
  }

  const retryAfterMs = Number(error.details?.retryAfterMs ?? (status === 503 ? 1000 : 0));
  if (retryAfterMs > 0) res.setHeader("retry-after", Math.ceil(retryAfterMs / 1000));
  if (code.startsWith("AUTH_TOKEN_")) res.setHeader("www-authenticate", "Bearer");
  const told = { code, message, ...(field && { field }), ...(retryable && { retryable }) };
  sendJson(res, status, { ok: false, error: redactJson(told, secrets) });
  // The rest is dropped as it comes: closing under a client that is sending would lose the answer.
  req.resume();
}
