import { constants } from "node:fs";
import { open, realpath } from "node:fs/promises";
import { basename, isAbsolute, relative, resolve, sep } from "node:path";
import { buffer as readAll } from "node:stream/consumers";
import { fileURLToPath } from "node:url";
import { guardedFetchPort, HoldfastError, mediaPort, type Registry } from "@holdfast/registry-core";
import { kindOf } from "../tasks/file-kind.js";
import { maxBytesOf, RAISE_LIMIT } from "../tasks/saving.js";
import type { LinkedAsset } from "../types/common.js";
import { sandboxPolicyPort, type SandboxSession } from "./sandbox-port.js";

export type ReferenceType = "image" | "video" | "audio";

export interface ReferenceRules {
  readonly registry: Registry;
  readonly workspaceDir: string;
  readonly sandboxed: boolean;
  readonly session: SandboxSession;
  /** The provider is given a remote URL itself, in place of its content. */
  readonly forwardUrls: boolean;
  readonly signal: AbortSignal;
}

interface Content {
  bytes: Uint8Array;
  name?: string;
  mimeType?: string | undefined;
}

const SCHEME = /^([a-z][a-z0-9+.-]+):/i;

/** Throws with a sentence on what is wrong with the reference. */
export async function loadReference(
  rules: ReferenceRules,
  type: ReferenceType,
  reference: string,
): Promise<LinkedAsset> {
  const scheme = SCHEME.exec(reference)?.[1]?.toLowerCase();
  const limit = maxBytesOf(rules.registry.config, type);
  let content: Content;
  if (scheme === "http" || scheme === "https") {
    if (rules.sandboxed) throw new Error("A sandboxed run may not use a remote URL.");
    const url = new URL(reference);
    if (rules.forwardUrls) return { url: url.href };
    content = await download(rules, url, limit);
  } else if (scheme === "data" && type === "image") {
    content = await decode(reference, limit);
  } else if (scheme === undefined || scheme === "file") {
    content = await readPath(rules, scheme ? fileURLToPath(reference) : reference, limit);
  } else {
    throw new Error(`A ${scheme}: URL cannot be used here.`);
  }

  const { bytes, name } = content;
  if (bytes.length > limit) throw tooLarge(limit);
  if (bytes.length === 0) throw new Error("It is empty.");
  const { mimeType, extension } = await kindOf(bytes, content);
  // Sound comes in video containers too.
  if (!mimeType.startsWith(`${type}/`) && !(type === "audio" && mimeType.startsWith("video/"))) {
    throw new Error(`It is ${mimeType}, not ${type}.`);
  }
  const buffer = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
  return { buffer, mimeType, fileName: name ?? `reference.${extension}` };
}

async function download(rules: ReferenceRules, url: URL, maxBytes: number): Promise<Content> {
  const fetchGuarded = rules.registry.port(guardedFetchPort);
  const { status, headers, body } = await fetchGuarded(url, { signal: rules.signal, maxBytes });
  if (status !== 200) throw new Error(`${url.host} answered with status ${status}.`);
  return { bytes: body, mimeType: headers.get("content-type") ?? undefined };
}

async function decode(url: string, limit: number): Promise<Content> {
  // No encoding spends more than three characters on a byte.
  if (url.length > limit * 3 + 1024) throw tooLarge(limit);
  const response = await fetch(url).catch(() => {
    throw new Error("It is not a valid data: URL.");
  });
  const bytes = new Uint8Array(await response.arrayBuffer());
  return { bytes, mimeType: response.headers.get("content-type") ?? undefined };
}

/** Of the host's files, a sandboxed run may name only media, whose names cannot be guessed. */
async function readPath(rules: ReferenceRules, given: string, limit: number): Promise<Content> {
  const { registry, workspaceDir, session, signal } = rules;
  const media = registry.port(mediaPort);
  const mediaRoot = media.root;
  const shared = await media.findByPath?.(given);
  if (shared) return readOnHost(rules, [mediaRoot], shared.path, limit);
  const sandbox = rules.sandboxed ? registry.findPort(sandboxPolicyPort) : undefined;
  if (!sandbox?.isSandboxed(session)) {
    return readOnHost(rules, [workspaceDir, mediaRoot], given, limit);
  }
  if (isAbsolute(given) && isInside(mediaRoot, given)) {
    return readOnHost(rules, [mediaRoot], given, limit);
  }
  const bytes = await sandbox.readFile(session, { filePath: given, maxBytes: limit, signal });
  return { bytes, name: basename(given) };
}

async function readOnHost(
  { workspaceDir, signal }: ReferenceRules,
  roots: readonly string[],
  given: string,
  limit: number,
): Promise<Content> {
  const realRoots = await Promise.all(roots.map((root) => realpath(root).catch(() => root)));
  const wanted = resolve(workspaceDir, given);
  const path = await realpath(wanted).catch(() => undefined);

  // A file outside gets one answer whether or not it exists.
  const allowed = path === undefined ? [...roots, ...realRoots] : realRoots;
  if (!allowed.some((root) => isInside(root, path ?? wanted))) {
    throw new Error(
      `It is outside the workspace and the media folder. Copy it into ${workspaceDir}.`,
    );
  }
  if (path === undefined) throw new Error("There is no such file.");

  // The flags hold even if the path has become a link or a pipe since it was checked.
  const file = await open(path, constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK);
  try {
    const stats = await file.stat();
    if (!stats.isFile()) throw new Error("It is not a file.");
    if (stats.size > limit) throw tooLarge(limit);
    const bytes = await readAll(file.createReadStream({ end: limit, autoClose: false, signal }));
    return { bytes, name: basename(wanted) };
  } finally {
    await file.close();
  }
}

function isInside(root: string, path: string): boolean {
  const below = relative(root, path);
  return below.split(sep)[0] !== ".." && !isAbsolute(below);
}

function tooLarge(limit: number): HoldfastError {
  return new HoldfastError("TOO_LARGE", `It is larger than ${limit} bytes.`, {
    remedy: RAISE_LIMIT,
  });
}
