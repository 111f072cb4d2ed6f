import type { IncomingMessage, OutgoingHttpHeaders, ServerResponse } from "node:http";
import { Readable } from "node:stream";
import { pipeline } from "node:stream/promises";
import type { Clock, HostRoute, Registry } from "@holdfast/registry-core";
import fresh from "fresh";
import type { FileService, PublicFile } from "../types/service.js";
import { type Content, ContentCache, wrongSize } from "./content-cache.js";
import { contentHeaders } from "./content-headers.js";
import { targetOf } from "./paths.js";
import { type ByteRange, bytesIn, rangeAsked } from "./ranges.js";
import { leavingSignal, requireMethod, sendFailure } from "./replies.js";

const METHODS = ["GET", "HEAD"];
const STALL_MS = 120_000;

/** Serves a file to anyone who has its URL. */
export function publicHandler(registry: Registry, files: FileService): HostRoute["handler"] {
  let cache = new ContentCache(files.settings().cacheBytes);

  async function serve(req: IncomingMessage, res: ServerResponse): Promise<void> {
    requireMethod(res, METHODS);
    const { path, query } = targetOf(req);
    // Asked every time, since another process may have deleted the file or changed the steps.
    const file = await files.find(path, query);
    if (clientHas(req, file)) return void res.writeHead(304, cacheHeaders(file)).end();

    const { cacheBytes } = files.settings();
    if (cacheBytes !== cache.maxBytes) cache = new ContentCache(cacheBytes);
    const content = cache.get(file) ?? (await cache.load(file, leavingSignal(res)));
    await send(res, file, content, registry.clock);
  }

  return (req, res) =>
    serve(req, res).catch((error: unknown) => {
      sendFailure(registry, res, error, { hasToken: false });
    });
}

function etagOf({ cacheable, revision }: PublicFile): string | undefined {
  return cacheable ? `"${revision}"` : undefined;
}

/** `no-cache` lets a browser keep the file, and has it ask whether it is still there. */
function cacheHeaders(file: PublicFile): OutgoingHttpHeaders {
  const etag = etagOf(file);
  return etag ? { etag, "cache-control": "public, no-cache" } : { "cache-control": "no-store" };
}

function clientHas({ headers }: IncomingMessage, file: PublicFile): boolean {
  const known = headers["if-none-match"];
  if (known === undefined || !file.cacheable) return false;
  // That header alone: `fetch` sends `Cache-Control: no-cache` with it, which `fresh` would obey.
  return fresh({ "if-none-match": known }, { etag: etagOf(file) });
}

async function send(
  res: ServerResponse,
  file: PublicFile,
  content: Content,
  clock: Clock,
): Promise<void> {
  if (content.type === "redirect") {
    const location = new URL(content.url).href;
    return void res.writeHead(302, { location, "cache-control": "no-store" }).end();
  }
  if (content.type === "bytes") {
    const range = writeHead(res, file, content);
    return void res.end(range ? content.bytes.subarray(range.start, range.end) : content.bytes);
  }

  const source = Readable.fromWeb(content.stream);
  try {
    const range = writeHead(res, file, content);
    if (res.req.method === "HEAD" || res.destroyed) return void res.end();
    const size = range ? range.end - range.start : content.metadata.byteSize;
    // A storage that is silent must also learn that the client has left.
    res.once("close", () => source.destroy());
    const asked = exactly(range ? bytesIn(source, range) : source, size);
    await pipeline(unlessStalled(asked, res, clock), res);
  } finally {
    source.destroy();
  }
}

function writeHead(
  res: ServerResponse,
  file: PublicFile,
  { metadata, original }: Exclude<Content, { type: "redirect" }>,
): ByteRange | undefined {
  const headers = { ...contentHeaders(file, metadata.mimeType), ...cacheHeaders(file) };
  const size = metadata.byteSize;
  let range: ByteRange | undefined;
  // Two runs of a step need not give the same bytes, so parts of its result would not join.
  if (size !== null && original) {
    headers["accept-ranges"] = "bytes";
    range = rangeAsked(res, size, etagOf(file));
  }
  if (range) headers["content-range"] = `bytes ${range.start}-${range.end - 1}/${size}`;
  if (size !== null) headers["content-length"] = range ? range.end - range.start : size;
  res.writeHead(range ? 206 : 200, headers);
  return range;
}

/** Bytes beyond the stated length would be taken for the connection's next answer. */
async function* exactly(
  chunks: AsyncIterable<Uint8Array>,
  size: number | null,
): AsyncGenerator<Uint8Array> {
  let sent = 0;
  for await (const chunk of chunks) {
    sent += chunk.length;
    if (size !== null && sent > size) throw wrongSize(size);
    yield chunk;
  }
  if (size !== null && sent < size) throw wrongSize(size);
}

/** A client that has stopped reading would hold the storage's plugin for ever. */
async function* unlessStalled(
  chunks: AsyncIterable<Uint8Array>,
  res: ServerResponse,
  clock: Clock,
): AsyncGenerator<Uint8Array> {
  for await (const chunk of chunks) {
    const cancel = clock.after(STALL_MS, () => res.destroy());
    try {
      yield chunk;
    } finally {
      cancel();
    }
  }
}
