import { constants } from "node:fs";
import { lstat, open } from "node:fs/promises";
import { basename, isAbsolute, resolve } from "node:path";
import { buffer } from "node:stream/consumers";
import type { Media } from "@holdfast/registry-core";
import type { SessionAttachment } from "./types.js";
import { LIMITS } from "../limits.js";

export interface LoadedFile {
  name: string;
  mimeType: string;
  bytes: Uint8Array;
}

/** Reads every file before any is sent, and throws with the cause if one is unfit. */
export async function loadFiles(
  workspaceDir: string | undefined,
  { files, maxBytes = Infinity, channelHints }: SessionAttachment,
  media: Media | undefined,
): Promise<LoadedFile[]> {
  const limit = Math.floor(Math.min(maxBytes, LIMITS.attachmentBytes));
  const loaded: LoadedFile[] = [];
  let total = 0;
  for (const { path } of files) {
    if (workspaceDir === undefined && !isAbsolute(path)) {
      throw new Error(`The host has no workspace, so "${path}" must be an absolute path.`);
    }
    const here = (await media?.findByPath?.(path))?.path ?? resolve(workspaceDir ?? "", path);
    const bytes = await readUpTo(here, limit - total + 1);
    total += bytes.length;
    if (total > limit) throw new Error(`The files are larger than ${limit} bytes in all.`);
    const name = basename(path);
    const mimeType = await typeOf(name, bytes, channelHints?.forceDocumentMime);
    loaded.push({ name, mimeType, bytes });
  }
  return loaded;
}

async function readUpTo(path: string, length: number): Promise<Uint8Array> {
  const stats = await lstat(path);
  if (stats.isSymbolicLink()) throw new Error(`"${path}" is a symbolic link.`);
  if (!stats.isFile()) throw new Error(`"${path}" is not a file.`);
  // The flags hold even if the path has become a link or a pipe since it was checked.
  const file = await open(path, constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK);
  try {
    return await buffer(file.createReadStream({ end: length - 1, autoClose: false }));
  } finally {
    await file.close();
  }
}

async function typeOf(name: string, bytes: Uint8Array, forced?: string): Promise<string> {
  const { fileTypeFromBuffer, supportedMimeTypes } = await import("file-type");
  const detected = (await fileTypeFromBuffer(bytes))?.mime;
  const wanted = forced?.split(";")[0]?.trim().toLowerCase();
  if (!wanted) {
    const { default: mime } = await import("mime/lite");
    return detected ?? mime.getType(name) ?? "application/octet-stream";
  }
  // Text formats have no signature, so all that they can show is that they are nothing else.
  if (detected ? detected === wanted : !supportedMimeTypes.has(wanted)) return wanted;
  throw new Error(`The content of "${name}" is not ${wanted}.`);
}
