import type { IncomingMessage, ServerResponse } from "node:http";
import {
  type Call,
  isHoldfastError,
  isThenable,
  messageOf,
  valueAt,
} from "@holdfast/registry-core";
import { readSource } from "../boards/records.js";
import { boardConfigOf } from "../config.js";
import type { Environment } from "../environment.js";
import { voidTicket } from "../errors.js";
import { LIMITS } from "../limits.js";
import type { ComposeInput } from "../plugin.js";
import { PROMPT } from "../registration/host-capabilities.js";
import type { KindEntry } from "../registration/kinds.js";
import type { SandboxListener } from "../resources/listener.js";
import { checkTicket, isGranted } from "../tickets.js";
import { type FrameAddress, readFramePath } from "./address.js";
import { type AllowedOrigins, contentPolicy, refusalDocument, widgetDocument } from "./shell.js";

interface Page {
  readonly status: number;
  readonly html: string;
  readonly origins?: AllowedOrigins;
}

/** Answers a request for a widget's frame. Even a refusal is a page, so that it can be shown. */
export async function serveFrame(
  env: Environment,
  listener: SandboxListener,
  req: IncomingMessage,
  res: ServerResponse,
): Promise<void> {
  const { status, html, origins = {} } = await pageFor(env, listener, req);
  res.writeHead(status, {
    allow: "GET, HEAD",
    "content-type": "text/html; charset=utf-8",
    "content-length": Buffer.byteLength(html),
    "content-security-policy": contentPolicy(origins),
    "cache-control": "no-store",
    "referrer-policy": "no-referrer",
    "x-content-type-options": "nosniff",
    "x-dns-prefetch-control": "off",
    ...(status === 503 && { "retry-after": "1" }),
  });
  res.end(html);
}

async function pageFor(
  env: Environment,
  listener: SandboxListener,
  req: IncomingMessage,
): Promise<Page> {
  const refusal = (status: number, reason: string): Page => ({
    status,
    html: refusalDocument(status, env.registry.secrets.redact(reason)),
  });
  if (req.method !== "GET" && req.method !== "HEAD") return refusal(405, "Use GET or HEAD.");
  const address = readFramePath(req.url ?? "");
  if (!address) return refusal(404, "This is not the address of a widget.");
  try {
    return await widgetPage(env, address, () => listener.originFor(req));
  } catch (error) {
    return refusal(statusOf(error), messageOf(error));
  }
}

function statusOf(error: unknown): number {
  if (valueAt(error, "details.code") === "TICKET_VOID") return 401;
  return isHoldfastError(error) && error.retryable ? 503 : 500;
}

async function widgetPage(
  env: Environment,
  address: FrameAddress,
  publicOrigin: () => Promise<string>,
): Promise<Page> {
  const { registry, store } = env;
  const pass = await checkTicket(env, address.ticket);
  const { widget } = pass;
  if (pass.sessionKey !== address.sessionKey || widget.name !== address.name) throw voidTicket();
  const source = await readSource(store, widget);
  if (source === undefined) throw voidTicket();

  const base = pass.surfaceUrl ?? (await publicOrigin());
  const title = widget.title ?? widget.name;
  const promptGranted = isGranted(widget, PROMPT);
  const markup = await registry.run(pass.kind, { label: "compose widget" }, (kind, call) => {
    const urls = kind.value.paths.map((path) => [path, base + encodedPath(kind, path)] as const);
    const input = { source, title, promptGranted, resourceUrls: Object.fromEntries(urls) };
    return compose(kind, input, call);
  });

  const origins = {
    resources: [new URL(base).origin],
    assets: boardConfigOf(registry.config).assetOrigins ?? [],
    connections: widget.declared.netOrigins,
  };
  return { status: 200, html: widgetDocument(title, markup), origins };
}

function compose({ value, generation }: KindEntry, input: ComposeInput, call: Call): string {
  try {
    const markup: unknown = value.code.composeDocument(input);
    if (isThenable(markup)) call.hold.track(markup);
    if (typeof markup === "string" && markup.length <= LIMITS.markupLength) return markup;
    throw new Error(
      `composeDocument must return at most ${LIMITS.markupLength} characters of text.`,
    );
  } catch (error) {
    const message = `A "${value.info.label}" widget could not be drawn: ${messageOf(error)}`;
    generation.report({ level: "warn", code: "COMPOSE_FAILED", message });
    throw new Error(message, { cause: error });
  }
}

/** A public path is a URL's path already, and the listener knows it by that spelling alone. */
function encodedPath({ value }: KindEntry, path: string): string {
  return value.isPublic ? path : path.split("/").map(encodeURIComponent).join("/");
}
