import {
  gatewayPort,
  hasScope,
  type HostRoute,
  type Registry,
  type Unsubscribe,
} from "@holdfast/registry-core";
import type { PreviewsService } from "../types/service.js";
import { API_PATH, WEBHOOK_PATH } from "./paths.js";

type Handler = HostRoute["handler"];

/** Serves the REST routes and the webhook, if the host has a gateway. */
export function servePreviews(registry: Registry, service: PreviewsService): Unsubscribe {
  const gateway = registry.findPort(gatewayPort);
  if (!gateway) return () => {};

  const serve = (path: string, make: () => Promise<Handler>): Unsubscribe => {
    let making: Promise<Handler> | undefined;
    return gateway.serve({
      path,
      // Each handler has its own limit, which also holds for a body of undeclared length.
      maxBodyBytes: Infinity,
      yieldsToPlugins: true,
      handler: async (req, res, viewer) => (await (making ??= make()))(req, res, viewer),
    });
  };
  const stops = [
    serve(API_PATH, async () => (await import("./api.js")).apiHandler(registry, service)),
    serve(WEBHOOK_PATH, async () => {
      const { webhookHandler } = await import("../webhook/handler.js");
      return webhookHandler(registry, service);
    }),
    // Previews have no method by which a dashboard could tell that they are there (PV-29).
    gateway.addToHello(({ scopes }) =>
      hasScope(scopes, "operator.read") ? { previewsPath: API_PATH } : {},
    ),
  ];
  return () => {
    for (const stop of stops) stop();
  };
}
