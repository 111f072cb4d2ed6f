import type { ServerResponse } from "node:http";
import type { Duplex } from "node:stream";
import { type Secrets, valueAt } from "@holdfast/registry-core";
import { type Answer, failure } from "../calls/answer.js";
import { thrownError } from "../errors.js";
import type { GatewayError } from "../plugin.js";

/** By `details.code` or, failing that, by `code`. */
const STATUS: ReadonlyMap<unknown, number> = new Map([
  ["INVALID_REQUEST", 400],
  ["AUTH_TOKEN_MISSING", 401],
  ["AUTH_TOKEN_MISMATCH", 401],
  ["FORBIDDEN", 403],
  ["NOT_PAIRED", 403],
  ["NOT_LINKED", 403],
  ["NOT_FOUND", 404],
  ["UNKNOWN_METHOD", 404],
  ["APPROVAL_NOT_FOUND", 404],
  ["METHOD_NOT_ALLOWED", 405],
  ["TOO_LARGE", 413],
  ["AUTH_RATE_LIMITED", 429],
  ["TOO_MANY_CALLS", 429],
  ["TIMEOUT", 504],
  ["AGENT_TIMEOUT", 504],
]);

const JSON_HEADERS = {
  "content-type": "application/json; charset=utf-8",
  "cache-control": "no-store",
  "x-content-type-options": "nosniff",
};

export function sendJson(res: ServerResponse, value: unknown, error?: GatewayError): void {
  const body = JSON.stringify(value);
  // A plugin may have set some for the answer that it never gave.
  if (error) for (const name of ["content-encoding", "transfer-encoding"]) res.removeHeader(name);
  res.writeHead(error ? statusOf(error) : 200, headersFor(body, error)).end(body);
}

export function sendAnswer(res: ServerResponse, answer: Answer): void {
  sendJson(res, answer, answer.ok ? undefined : answer.error);
}

export function refuseRequest(res: ServerResponse, thrown: unknown, secrets: Secrets): void {
  if (!res.headersSent) sendAnswer(res, failure(thrown, secrets));
}

/** For a handler that threw. Part of an answer is broken off, so that it cannot pass for the whole. */
export function failRequest(res: ServerResponse, thrown: unknown, secrets: Secrets): void {
  if (res.headersSent && !res.writableEnded) res.destroy();
  refuseRequest(res, thrown, secrets);
}

export function refuseUpgrade(socket: Duplex, thrown: unknown, secrets: Secrets): void {
  const error = thrownError(thrown, secrets);
  const body = JSON.stringify({ ok: false, error });
  const headers = Object.entries({ ...headersFor(body, error), connection: "close" });
  const lines = headers.map(([name, value]) => `${name}: ${value}\r\n`).join("");
  guardSocket(socket);
  socket.end(`HTTP/1.1 ${statusOf(error)} Refused\r\n${lines}\r\n${body}`, () => socket.destroy());
}

/** Node stops listening for a socket's errors at an upgrade, and one unheard ends the process. */
export function guardSocket(socket: Duplex): void {
  socket.on("error", () => socket.destroy());
}

function statusOf({ code, details, retryable }: GatewayError): number {
  return STATUS.get(valueAt(details, "code")) ?? STATUS.get(code) ?? (retryable ? 503 : 500);
}

function headersFor(body: string, error: GatewayError | undefined): Record<string, string> {
  const headers: Record<string, string> = { ...JSON_HEADERS };
  headers["content-length"] = String(Buffer.byteLength(body));
  if (error && statusOf(error) === 401) headers["www-authenticate"] = "Bearer";
  if (error?.retryAfterMs) headers["retry-after"] = String(Math.ceil(error.retryAfterMs / 1000));
  else if (error && statusOf(error) === 503) headers["retry-after"] = "1";
  return headers;
}
