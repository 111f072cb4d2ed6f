import { uploadsPort } from "@holdfast/file-pipeline";
import {
  type Files,
  filesPort,
  type HostConfig,
  type JsonSchema,
  type Log,
  type Media,
  mediaPort,
  messageOf,
  provide,
  type ProvidedPort,
  type Registry,
  type Uploads,
  valueAt,
} from "@holdfast/registry-core";
import { directoryFiles, directoryMedia } from "@holdfast/store";
import type { S3MediaOptions } from "@holdfast/store/s3";
import type { DataPaths } from "./data-dir.js";

type S3Config = Omit<S3MediaOptions, "dir" | "log">;

/** Where a host keeps bytes. */
export interface Storage {
  readonly files: Files;
  readonly media: Required<Omit<Media, "findByPath">>;
  /** Only with a bucket. Without one, the bundled storage keeps uploads in the data directory. */
  readonly uploads: Uploads | undefined;
}

const TEXT = { type: "string", minLength: 1 };

/** The `storage` key of the config. */
export const STORAGE_SCHEMA: JsonSchema = {
  type: "object",
  additionalProperties: false,
  properties: {
    s3: {
      type: "object",
      additionalProperties: false,
      required: ["endpoint", "bucket", "accessKeyId", "secretAccessKey"],
      properties: {
        endpoint: TEXT,
        bucket: TEXT,
        region: TEXT,
        prefix: { type: "string" },
        accessKeyId: TEXT,
        secretAccessKey: TEXT,
        timeoutMs: { type: "integer", minimum: 1, maximum: 300_000 },
        cacheBytes: { type: "integer", minimum: 0 },
      },
    },
  },
};

export function s3ConfigOf(config: HostConfig): S3Config | undefined {
  return valueAt(config, "storage.s3") as S3Config | undefined;
}

export function concealStorageSecrets(config: HostConfig, secrets: Registry["secrets"]): void {
  const s3 = s3ConfigOf(config);
  if (s3) secrets.add(s3.secretAccessKey.trim());
}

/** It sends no request, so a host starts while its bucket is away. */
export async function openStorage(
  config: HostConfig,
  paths: DataPaths,
  log?: Log,
): Promise<Storage> {
  const s3 = s3ConfigOf(config);
  if (!s3) {
    const media = directoryMedia(paths.media);
    return { files: directoryFiles(paths.files), media, uploads: undefined };
  }
  const { s3Files, s3Media, s3Uploads } = await import("@holdfast/store/s3");
  return {
    files: s3Files({ ...s3, log, earlierDir: paths.files }),
    media: s3Media({ ...s3, log, dir: paths.media }),
    uploads: s3Uploads({ ...s3, log }),
  };
}

export function storagePorts({ files, media, uploads }: Storage): ProvidedPort[] {
  const ports = [provide(filesPort, files), provide(mediaPort, media)];
  return uploads ? [...ports, provide(uploadsPort, uploads)] : ports;
}

/** Rejects if there is a bucket, and it cannot be read. */
export async function tryBucket({ uploads }: Storage): Promise<void> {
  await uploads?.stat("any");
}

/** A mistake in the settings would otherwise first show at an upload. Never rejects. */
export async function reportBucketTrouble(storage: Storage, registry: Registry): Promise<void> {
  try {
    await tryBucket(storage);
  } catch (error) {
    if (!registry.closing) registry.logger.error(`storage.s3: ${messageOf(error)}`);
  }
}
