import { randomUUID } from "node:crypto";
import type { IncomingMessage, ServerResponse } from "node:http";
import { unescape } from "node:querystring";
import { HoldfastError, messageOf } from "@holdfast/registry-core";
import type { Holder } from "../access/tokens.js";
import type { Origin } from "../calls/dispatcher.js";
import { nestsDeeperThan, tooDeep } from "../calls/nesting.js";
import { invalidRequest, shuttingDown, tooLarge, tooManyCalls } from "../errors.js";
import type { Exchange } from "../exchanges.js";
import type { Serving } from "../serving.js";
import { refuseRequest, sendAnswer } from "./replies.js";

const UTF8 = new TextDecoder("utf-8", { fatal: true });

/** Refuses a request that is over a limit before any of its body is read. */
export function checkRequestLimits(
  { limits, exchanges }: Serving,
  req: IncomingMessage,
  maxBytes = limits.maxPayload,
): void {
  if (Number(req.headers["content-length"]) > maxBytes) throw tooLarge(maxBytes);
  if (exchanges.countOn(req.socket) >= limits.maxInFlight) throw tooManyCalls(limits.maxInFlight);
}

export async function serveRpc(
  serving: Serving,
  encodedMethod: string,
  { scopes, ownerId }: Holder,
  req: IncomingMessage,
  res: ServerResponse,
): Promise<void> {
  const { registry, limits, exchanges, dispatcher } = serving;
  checkRequestLimits(serving, req);
  const caller = new AbortController();
  const exchange: Exchange = {
    cutOff() {
      refuseRequest(res, shuttingDown(), registry.secrets);
      caller.abort();
    },
    onClose() {
      if (!res.writableEnded) caller.abort();
    },
  };
  exchanges.add(exchange, req.socket, res);

  const params = parseParams(await readBody(req, limits.maxPayload), limits.maxDepth);
  const client = { ownerId, connect: { role: "operator", scopes } } as const;
  const origin: Origin = { scopes, ownerId, client, signal: caller.signal, headers: req.headers };
  const incoming = { id: randomUUID(), method: unescape(encodedMethod), params };
  dispatcher.dispatch(incoming, origin, (answer) => {
    if (!res.headersSent) sendAnswer(res, answer);
  });
}

async function readBody(req: IncomingMessage, limit: number): Promise<Buffer> {
  if (req.readableDidRead) {
    throw new HoldfastError("BODY_CONSUMED", "The body was read before it reached the gateway.", {
      remedy: "Put handleRequest ahead of any body parser.",
    });
  }
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of req.iterator({ destroyOnReturn: false }) as AsyncIterable<Buffer>) {
    size += chunk.length;
    if (size > limit) break;
    chunks.push(chunk);
  }
  if (size <= limit) return Buffer.concat(chunks);
  // The rest is dropped as it comes: closing under a client that is sending would lose the answer.
  req.resume();
  throw tooLarge(limit);
}

function parseParams(body: Buffer, maxDepth: number): unknown {
  try {
    const text = UTF8.decode(body);
    if (!nestsDeeperThan(text, maxDepth)) return text.trim() === "" ? {} : JSON.parse(text);
  } catch (error) {
    // The parser quotes the text around its position, which may be part of a secret.
    const position = /position \d+/.exec(messageOf(error));
    throw invalidRequest(`The body is not JSON in UTF-8${position ? ` (at ${position[0]})` : ""}.`);
  }
  throw tooDeep(maxDepth);
}
