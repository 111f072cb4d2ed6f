import type { IncomingMessage, ServerResponse } from "node:http";
import { finished } from "node:stream/promises";
import {
  gatewayPort,
  isHoldfastError,
  type Media,
  mediaPort,
  type Registry,
} from "@holdfast/registry-core";
import { FILES_PATH, LINK_PURPOSE, SIGNED_PATH } from "./links.js";

/** Formats that a browser only ever shows or plays. */
const INERT = /\.(png|jpe?g|webp|gif|avif|mp3|mpga|wav|og[agv]|opus|flac|m4a|aac|mp4|webm|mov)$/;

/** Serves saved media, if the host has both a gateway and a media folder. */
export function serveMedia(registry: Registry): void {
  const gateway = registry.findPort(gatewayPort);
  const media = registry.findPort(mediaPort);
  if (!gateway || !media) return;

  const serve = (id: string, req: IncomingMessage, res: ServerResponse): Promise<void> =>
    sendFile(media, id, req, res).catch((error: unknown) => {
      if (!isHoldfastError(error) || !error.retryable) throw error;
      registry.logger.warn(`Media could not be served: ${error.message}`);
      refuse(res.setHeader("retry-after", 1), 503, "The file's storage is away. Try again.");
    });

  gateway.serve({
    path: FILES_PATH,
    scope: "operator.read",
    handler: (req, res) => serve(pathBelow(FILES_PATH, req), req, res),
  });
  gateway.serve({
    path: SIGNED_PATH,
    handler(req, res) {
      const [token = ""] = pathBelow(SIGNED_PATH, req).split("/", 1);
      const id = gateway.verify(LINK_PURPOSE, token)?.id;
      if (typeof id === "string") return serve(id, req, res);
      return refuse(res, 401, "This link has expired or is not valid. Read the task again.");
    },
  });
}

function pathBelow(base: string, { url = "" }: IncomingMessage): string {
  return (url.split("?", 1)[0] as string).slice(base.length + 1);
}

async function sendFile(
  media: Media,
  id: string,
  req: IncomingMessage,
  res: ServerResponse,
): Promise<void> {
  if (req.method !== "GET" && req.method !== "HEAD") {
    return refuse(res.setHeader("allow", "GET, HEAD"), 405, "Use GET or HEAD.");
  }
  if (!(await media.find(id))) return refuse(res, 404, "There is no such file.");

  res.setHeader("cache-control", "private, no-cache");
  res.setHeader("x-content-type-options", "nosniff");
  res.setHeader("referrer-policy", "no-referrer");
  if (!INERT.test(id)) {
    // An <img> still shows an SVG, but opening one must not run its scripts on our origin.
    res.setHeader("content-disposition", "attachment");
    res.setHeader("content-security-policy", "sandbox; default-src 'none'");
  }
  const { default: send } = await import("send");
  send(req, id, { root: media.root, index: false }).pipe(res);
  // A player that seeks drops its request, which is no failure.
  await finished(res).catch(() => undefined);
}

function refuse(res: ServerResponse, status: number, message: string): void {
  res.writeHead(status, { "content-type": "text/plain; charset=utf-8" }).end(message);
}
