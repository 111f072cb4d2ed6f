import type { IncomingMessage, ServerResponse } from "node:http";
import type { HostRoute } from "@holdfast/registry-core";
import { NO_PLUGIN } from "../calls/dispatcher.js";
import { assertReady, type Serving } from "../serving.js";
import { failRequest } from "./replies.js";
import { checkRequestLimits } from "./rpc.js";

/** Answers a request with a contract's own route. It never rejects. */
export async function serveHostRoute(
  serving: Serving,
  route: HostRoute,
  req: IncomingMessage,
  res: ServerResponse,
): Promise<void> {
  const { registry, sites, tokens, exchanges } = serving;
  try {
    sites.checkHost(req);
    assertReady(serving);
    const viewer = route.scope ? tokens.authorize(req, route.scope) : { scopes: [] };
    checkRequestLimits(serving, req, route.maxBodyBytes);

    exchanges.add({ cutOff: () => res.destroy(), onClose() {} }, req.socket, res);
    const label = `${req.method} ${route.path}`;
    await registry.run(
      () => NO_PLUGIN,
      { label, headers: req.headers },
      () => route.handler(req, res, viewer),
    );
  } catch (error) {
    failRequest(res, error, registry.secrets);
  }
}
