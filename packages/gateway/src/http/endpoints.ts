import type { IncomingMessage, ServerResponse } from "node:http";
import { NO_PLUGIN } from "../calls/dispatcher.js";
import { invalidRequest } from "../errors.js";
import { HEALTH_PATH, isAtOrBelow, OPENAPI_PATH, READY_PATH, RPC_PATH } from "../paths.js";
import { assertReady, type Serving } from "../serving.js";
import { openApiDocument } from "./openapi.js";
import { refuseRequest, sendJson } from "./replies.js";
import { serveRpc } from "./rpc.js";

/** Answers a request for one of the gateway's own paths. It never rejects. */
export async function serveEndpoint(
  serving: Serving,
  path: string,
  req: IncomingMessage,
  res: ServerResponse,
): Promise<void> {
  try {
    serving.sites.checkHost(req);
    requireMethod(req, res, isAtOrBelow(path, RPC_PATH) ? ["POST"] : ["GET", "HEAD"]);
    if (path === HEALTH_PATH) return sendJson(res, { ok: true });

    assertReady(serving);
    if (path === READY_PATH) {
      await serving.checkReady?.();
      // A registry that is closing admits no call, well before it stops the gateway.
      await serving.registry.run(() => NO_PLUGIN, { label: READY_PATH }, Boolean);
      return sendJson(res, { ok: true });
    }

    const holder = serving.tokens.authorize(req);
    if (path === OPENAPI_PATH) return sendJson(res, openApiDocument(serving));
    await serveRpc(serving, path.slice(RPC_PATH.length + 1), holder, req, res);
  } catch (error) {
    refuseRequest(res, error, serving.registry.secrets);
  }
}

function requireMethod(req: IncomingMessage, res: ServerResponse, allowed: string[]): void {
  if (allowed.includes(req.method ?? "")) return;
  res.setHeader("allow", allowed.join(", "));
  throw invalidRequest(`Use ${allowed.join(" or ")} here.`, { code: "METHOD_NOT_ALLOWED" });
}
