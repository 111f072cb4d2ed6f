import {
  gatewayPort,
  type HostRoute,
  type Registry,
  type Unsubscribe,
} from "@holdfast/registry-core";
import type { FileService } from "../types/service.js";
import { API_PATH } from "./paths.js";

type Handler = HostRoute["handler"];

/** Serves the files API and the public URLs, if the host has a gateway. */
export function serveFiles(registry: Registry, files: FileService): Unsubscribe {
  const gateway = registry.findPort(gatewayPort);
  if (!gateway) return () => {};

  const stopApi = gateway.serve({
    path: API_PATH,
    maxBodyBytes: Infinity,
    yieldsToPlugins: true,
    handler: lazily(async () => (await import("./api.js")).apiHandler(registry, files)),
  });
  const stopPublic = gateway.serve({
    path: files.settings().pathPrefix,
    yieldsToPlugins: true,
    handler: lazily(async () => {
      const { publicHandler } = await import("./public-files.js");
      return publicHandler(registry, files);
    }),
  });
  return () => {
    stopPublic();
    stopApi();
  };
}

/** Keeps the parsers off the host's start. */
function lazily(make: () => Promise<Handler>): Handler {
  let making: Promise<Handler> | undefined;
  let made: Handler | undefined;
  return async (req, res, viewer) => {
    made ??= await (making ??= make().finally(() => (making = undefined)));
    await made(req, res, viewer);
  };
}
