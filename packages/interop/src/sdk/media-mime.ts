import { extname } from "node:path";
import mime from "mime/lite";

type Text = string | null | undefined;

interface Evidence {
  buffer?: Uint8Array;
  headerMime?: Text;
  additionalMimeHints?: readonly Text[];
  filePath?: string;
}

/** Many formats are one of these inside, so a name or a header says more. */
const CONTAINERS = ["application/octet-stream", "application/zip", "application/xml"];

/** Believes the bytes, then the file's name, then the header. */
export async function detectMime(evidence: Evidence): Promise<string | undefined> {
  const { buffer, filePath, headerMime, additionalMimeHints = [] } = evidence;
  const sniffed = buffer && (await (await import("file-type")).fileTypeFromBuffer(buffer));
  const claims = [sniffed?.mime, mimeTypeFromFilePath(filePath), headerMime];
  const types = [...claims, ...additionalMimeHints].flatMap((it) => normalizeMimeType(it) ?? []);
  return types.find((type) => !CONTAINERS.includes(type)) ?? types[0];
}

export function normalizeMimeType(type: Text): string | undefined {
  return type?.split(";")[0]?.trim().toLowerCase() || undefined;
}

/** Of a path or a URL, with its dot. */
export function getFileExtension(filePath: Text): string | undefined {
  const path = filePath?.replace(/^https?:\/\/[^/]*([^?#]*).*/is, "$1");
  return extname(path ?? "").toLowerCase() || undefined;
}

export function mimeTypeFromFilePath(filePath: Text): string | undefined {
  return mime.getType(getFileExtension(filePath) ?? "") ?? undefined;
}

/** With its dot. */
export function extensionForMime(type: Text): string | undefined {
  const normal = normalizeMimeType(type) ?? "";
  // The registry's first choice for this one is `mpga`, which few programs open.
  const extension = normal === "audio/mpeg" ? "mp3" : mime.getExtension(normal);
  return extension ? `.${extension}` : undefined;
}

export function mediaKindFromMime(type: Text): string | undefined {
  const [family = ""] = normalizeMimeType(type)?.split("/") ?? [];
  if (["image", "audio", "video"].includes(family)) return family;
  return ["text", "application"].includes(family) ? "document" : undefined;
}
