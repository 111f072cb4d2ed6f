import { parse } from "node:path";
import {
  DisposalError,
  HoldfastError,
  type HostConfig,
  type Media,
  mediaPort,
  messageOf,
  type Registry,
  valueAt,
} from "@holdfast/registry-core";
import type { MediaKind } from "../task-types.js";
import type { LinkedAsset } from "../types/common.js";
import { kindOf } from "./file-kind.js";
import type { FileRecord } from "./records.js";

const MIB = 1024 * 1024;
const LONGEST_STEM = 100;
export const RAISE_LIMIT = "Raise agents.defaults.mediaMaxMb in the config.";

export interface Batch {
  kind: MediaKind;
  assets: readonly LinkedAsset[];
  filename: string | undefined;
  signal: AbortSignal;
  beforeWrite: (mediaId: string) => Promise<void>;
}

/** The size limit of one file, made or referred to. */
export function maxBytesOf(config: HostConfig, kind: string): number {
  const configured = valueAt(config, "agents.defaults.mediaMaxMb");
  if (typeof configured === "number" && configured > 0) return Math.floor(configured * MIB);
  return (kind === "image" ? 6 : 16) * MIB;
}

/** Saves every asset or none. */
export async function saveBatch(registry: Registry, batch: Batch): Promise<FileRecord[]> {
  const files: FileRecord[] = [];
  try {
    for (const [index, asset] of batch.assets.entries()) {
      files.push(await saveOne(registry, batch, asset, index));
      batch.signal.throwIfAborted();
    }
    return files;
  } catch (error) {
    await deleteFiles(registry.port(mediaPort), idsOf(files)).catch((failure: unknown) => {
      throw new DisposalError([error, failure]);
    });
    throw error;
  }
}

export function idsOf(files: readonly FileRecord[]): string[] {
  return files.flatMap((file) => ("mediaId" in file ? [file.mediaId] : []));
}

/** One failure skips no other file. */
export async function deleteFiles(media: Media, ids: readonly string[]): Promise<void> {
  const results = await Promise.allSettled(ids.map((id) => media.delete(id)));
  const failures = results.filter((result) => result.status === "rejected");
  if (failures.length > 0) throw new DisposalError(failures.map(({ reason }) => reason));
}

async function saveOne(
  registry: Registry,
  batch: Batch,
  asset: LinkedAsset,
  index: number,
): Promise<FileRecord> {
  const { kind, beforeWrite } = batch;
  const { buffer: bytes = new Uint8Array(), url } = asset;
  const limit = maxBytesOf(registry.config, kind);
  const { mimeType, extension } = await kindOf(bytes, { mimeType: asset.mimeType });
  const name = `${registry.secrets.redact(stemOf(batch, asset, index))}.${extension}`;

  if (kind === "video" && url && (bytes.length === 0 || bytes.length > limit)) {
    return { name, mimeType, url: registry.secrets.redact(webAddress(url)) };
  }
  if (bytes.length > limit) {
    const problem = `The ${kind} file has ${bytes.length} bytes, and the limit is ${limit}.`;
    throw new HoldfastError("TOO_LARGE", problem, { remedy: RAISE_LIMIT });
  }
  try {
    const media = registry.port(mediaPort);
    const file = { bytes, extension, name, beforeWrite };
    const saved = await media.save(`tool-${kind}-generation`, file);
    return { name, mimeType, mediaId: saved.id, size: saved.size };
  } catch (cause) {
    const problem = `The ${kind} file could not be saved (${messageOf(cause)}).`;
    const remedy = "Check the space and permissions of the data directory.";
    throw new HoldfastError("MEDIA_NOT_SAVED", problem, { cause, remedy });
  }
}

function stemOf({ kind, filename, assets }: Batch, asset: LinkedAsset, index: number): string {
  const given = filename?.trim() || asset.fileName || "";
  const plain = parse(given.replaceAll("\\", "/")).name.replace(/\p{Cc}/gu, "");
  const stem = plain.slice(0, LONGEST_STEM) || kind;
  return assets.length > 1 ? `${stem}-${index + 1}` : stem;
}

/** Clients make a link of it, so it must not be a script. */
function webAddress(url: string): string {
  if (/^https?:\/\//i.test(url) && URL.canParse(url)) return url;
  throw new HoldfastError("URL_REFUSED", "The provider gave a video address that is not http(s).");
}
