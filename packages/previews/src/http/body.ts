import type { IncomingMessage } from "node:http";
import { HoldfastError, isPlainObject } from "@holdfast/registry-core";

export const MIB: number = 1024 * 1024;

const UTF8 = new TextDecoder("utf-8", { fatal: true });

export function refuseIfDeclaredOver(req: IncomingMessage, maxBytes: number): void {
  if (Number(req.headers["content-length"]) > maxBytes) throw tooLarge(maxBytes);
}

/** Hands over a body piece by piece, and stops as soon as it is known to be too large. */
export async function readBody(
  req: IncomingMessage,
  maxBytes: number,
  take: (chunk: Buffer) => void,
): Promise<void> {
  refuseIfDeclaredOver(req, maxBytes);
  if (req.readableDidRead) {
    throw new HoldfastError("BODY_CONSUMED", "The body was read before it reached the gateway.", {
      remedy: "Put handleRequest ahead of any body parser.",
    });
  }
  let size = 0;
  for await (const chunk of req.iterator({ destroyOnReturn: false }) as AsyncIterable<Buffer>) {
    size += chunk.length;
    if (size > maxBytes) throw tooLarge(maxBytes);
    take(chunk);
  }
}

/** An empty body is an empty object. */
export function parseObject(bytes: Uint8Array): Record<string, unknown> {
  let value: unknown;
  try {
    value = JSON.parse(UTF8.decode(bytes).trim() || "{}");
  } catch {
    // The parser's message quotes the body, which may hold a secret.
    throw new HoldfastError("INVALID_INPUT", "The body is not JSON in UTF-8.");
  }
  if (isPlainObject(value)) return value;
  throw new HoldfastError("INVALID_INPUT", "The body must be a JSON object.");
}

function tooLarge(maxBytes: number): HoldfastError {
  return new HoldfastError("TOO_LARGE", `The body is larger than ${maxBytes / MIB} MB.`);
}
