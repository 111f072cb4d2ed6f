import type { IncomingMessage, ServerResponse } from "node:http";
import { unescape } from "node:querystring";
import { gatewayPort, type HostRoute, type Registry, type Scope } from "@holdfast/registry-core";
import type { FileService } from "../types/service.js";
import type { FileQuery, FileView } from "../types/wire.js";
import { GuestLimit } from "./guest-limit.js";
import { API_PATH, targetOf } from "./paths.js";
import { leavingSignal, requireMethod, sendFailure, sendJson } from "./replies.js";
import { withFormFile } from "./upload-form.js";

/** Uploading, listing, reading and deleting, each for the owner of the request's token. */
export function apiHandler(registry: Registry, files: FileService): HostRoute["handler"] {
  const { clock } = registry;
  const guests = new GuestLimit(clock);

  function ownerOf(req: IncomingMessage, scope: Scope): string {
    return registry.port(gatewayPort).authorize(req, scope).ownerId as string;
  }

  function uploaderOf(req: IncomingMessage): string | null {
    const { guestUploads, guestUploadsPerMinute } = files.settings();
    if (sendsToken(req) || !guestUploads) return ownerOf(req, "operator.write");
    guests.charge(req.socket.remoteAddress ?? "", guestUploadsPerMinute);
    return null;
  }

  async function upload(req: IncomingMessage, res: ServerResponse): Promise<void> {
    const ownerId = uploaderOf(req);
    const params = targetOf(req).query;
    const lists = { tagIds: take(params, "tagId"), collectionIds: take(params, "collectionId") };
    const signal = leavingSignal(res);
    const maxBytes = files.settings().limits.maxUploadBytes;
    const file = await withFormFile(req, { maxBytes, clock, signal }, ({ name, content }) =>
      files.upload({ ownerId, originalName: name, content, params, signal, ...lists }),
    );
    sendJson(res, 201, withFullUrl(file, req));
  }

  async function serve(req: IncomingMessage, res: ServerResponse): Promise<void> {
    const { path, query } = targetOf(req);
    const id = unescape(path.slice(API_PATH.length)).replace(/^\/|\/$/g, "");
    requireMethod(res, ["GET", id === "" ? "POST" : "DELETE"]);
    if (req.method === "POST") return upload(req, res);
    if (req.method === "DELETE") {
      await files.delete(ownerOf(req, "operator.write"), id);
      return sendJson(res, 200, { ok: true });
    }

    const ownerId = ownerOf(req, "operator.read");
    if (id !== "") return sendJson(res, 200, withFullUrl(await files.get(ownerId, id), req));
    const page = await files.list(ownerId, fileQueryOf(query));
    sendJson(res, 200, { ...page, files: page.files.map((file) => withFullUrl(file, req)) });
  }

  return (req, res) =>
    serve(req, res).catch((error: unknown) => {
      sendFailure(registry, res, error, { hasToken: sendsToken(req) });
    });
}

/** A wrong token is refused, and does not make its sender a guest. */
function sendsToken({ headers }: IncomingMessage): boolean {
  return headers.authorization !== undefined;
}

/** Takes a parameter that is the host's own out of those for the upload steps. */
function take(params: URLSearchParams, name: string): string[] | undefined {
  const values = params.getAll(name);
  params.delete(name);
  return values.length > 0 ? values : undefined;
}

function fileQueryOf(query: URLSearchParams): FileQuery {
  const text = (name: string): string | undefined => query.get(name) || undefined;
  return {
    tagId: text("tagId"),
    collectionId: text("collectionId"),
    cursor: text("cursor"),
    limit: text("limit") === undefined ? undefined : Number(text("limit")),
  };
}

/** Without `files.publicUrl`, the address that this client used. The gateway has checked its name. */
function withFullUrl(file: FileView, { headers, socket }: IncomingMessage): FileView {
  if (!file.url.startsWith("/")) return file;
  const isSecure = "encrypted" in socket || headers["x-forwarded-proto"] === "https";
  const { origin } = new URL(`${isSecure ? "https" : "http"}://${headers.host}`);
  return { ...file, url: origin + file.url };
}
