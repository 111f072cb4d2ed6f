import type { OutgoingHttpHeaders } from "node:http";
import { create as contentDisposition } from "content-disposition";
import type { PublicFile } from "../types/service.js";

/** Formats that a browser only ever shows or plays. */
const INERT =
  /^(image\/(png|apng|jpeg|gif|webp|avif|bmp|x-icon)|(audio|video)\/[a-z\d.-]+|text\/plain)$/;

/** They keep their type, so that an <img> shows an SVG. No other does: it could load as a script. */
const NAMED_DOWNLOAD = /^(image\/[a-z\d.+-]+|application\/(pdf|zip|json))$/;

const NOTHING_RUNS = "sandbox; default-src 'none'; img-src data:; style-src 'unsafe-inline'";

/** How a browser is to treat the content. Whatever was uploaded, it never runs on our origin. */
export function contentHeaders(file: PublicFile, mimeType: string | null): OutgoingHttpHeaders {
  const type = mimeType?.split(";", 1)[0]?.trim().toLowerCase() ?? "";
  const always = {
    "x-content-type-options": "nosniff",
    "cross-origin-resource-policy": "cross-origin",
  };
  if (INERT.test(type)) {
    return { ...always, "content-type": type === "text/plain" ? `${type}; charset=utf-8` : type };
  }
  // Through UTF-8, since half a surrogate pair cannot be percent-encoded.
  const name = Buffer.from(file.originalName ?? "file").toString();
  return {
    ...always,
    "content-type": NAMED_DOWNLOAD.test(type) ? type : "application/octet-stream",
    "content-disposition": contentDisposition(name),
    "content-security-policy": NOTHING_RUNS,
  };
}
