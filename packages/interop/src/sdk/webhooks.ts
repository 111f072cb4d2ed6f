import type { IncomingMessage } from "node:http";
import { finished } from "node:stream";

const FAILURES = {
  PAYLOAD_TOO_LARGE: { statusCode: 413, text: "Payload too large" },
  REQUEST_BODY_TIMEOUT: { statusCode: 408, text: "Request body timeout" },
  CONNECTION_CLOSED: { statusCode: 400, text: "Connection closed" },
};

type FailureCode = keyof typeof FAILURES;

interface BodyOptions {
  maxBytes?: number;
  timeoutMs?: number;
  encoding?: BufferEncoding;
}

type JsonBody =
  | { ok: true; value: unknown }
  | { ok: false; error: string; code: FailureCode | "INVALID_JSON" };

export const DEFAULT_WEBHOOK_MAX_BODY_BYTES = 1024 * 1024;
export const DEFAULT_WEBHOOK_BODY_TIMEOUT_MS = 30_000;

export class RequestBodyLimitError extends Error {
  override readonly name = "RequestBodyLimitError";
  readonly code: FailureCode;
  readonly statusCode: number;

  constructor({ code, message }: { code: FailureCode; message?: string }) {
    super(message ?? requestBodyErrorToText(code));
    this.code = code;
    this.statusCode = FAILURES[code].statusCode;
  }
}

export function isRequestBodyLimitError(
  error: unknown,
  code?: FailureCode,
): error is RequestBodyLimitError {
  return error instanceof RequestBodyLimitError && (code === undefined || error.code === code);
}

export function requestBodyErrorToText(code: FailureCode): string {
  return FAILURES[code].text;
}

/** Past a limit it discards the rest and leaves the connection open, for the plugin's answer. */
export function readRequestBodyWithLimit(
  request: IncomingMessage,
  options: BodyOptions,
): Promise<string> {
  const { maxBytes = DEFAULT_WEBHOOK_MAX_BODY_BYTES, encoding } = options;
  const { timeoutMs = DEFAULT_WEBHOOK_BODY_TIMEOUT_MS } = options;
  return new Promise((resolve, reject) => {
    const chunks: Buffer[] = [];
    let bytes = 0;
    const timer = setTimeout(end, timeoutMs, "REQUEST_BODY_TIMEOUT");
    finished(request, (error) => end(error ? "CONNECTION_CLOSED" : undefined));
    request.on("data", keep);

    function keep(data: Buffer | string): void {
      const chunk = Buffer.from(data);
      bytes += chunk.length;
      if (bytes > maxBytes) end("PAYLOAD_TOO_LARGE");
      else chunks.push(chunk);
    }

    function end(code: FailureCode | undefined): void {
      clearTimeout(timer);
      request.off("data", keep);
      const kept = chunks.splice(0);
      if (code) reject(new RequestBodyLimitError({ code }));
      else resolve(Buffer.concat(kept).toString(encoding));
    }
  });
}

export async function readJsonBodyWithLimit(
  request: IncomingMessage,
  options: BodyOptions & { emptyObjectOnEmpty?: boolean },
): Promise<JsonBody> {
  try {
    const text = (await readRequestBodyWithLimit(request, options)).trim();
    if (text === "" && options.emptyObjectOnEmpty !== false) return { ok: true, value: {} };
    return { ok: true, value: JSON.parse(text) };
  } catch (error) {
    if (isRequestBodyLimitError(error)) {
      return { ok: false, code: error.code, error: error.message };
    }
    // The parser's own message quotes the body, which may hold a secret.
    return { ok: false, code: "INVALID_JSON", error: "The body is not JSON" };
  }
}

export function normalizePluginHttpPath(
  path?: string | null,
  fallback?: string | null,
): string | null {
  const given = path?.trim() || fallback?.trim();
  return given ? given.replace(/^\/?/, "/") : null;
}

export function normalizeWebhookPath(raw: string): string {
  return normalizePluginHttpPath(raw)?.replace(/(?<=.)\/$/, "") ?? "/";
}
