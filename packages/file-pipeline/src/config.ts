import { type HostConfig, type JsonSchema, valueAt } from "@holdfast/registry-core";
import type { Pipeline } from "./types/wire.js";

const MIB = 1024 * 1024;

export interface FileLimits {
  maxDimension: number;
  maxPixels: number;
  /** Of an upload, and of each output made from it. */
  maxUploadBytes: number;
  /** Of all temporary files together. */
  maxTempBytes: number;
}

export interface FileSettings {
  limits: FileLimits;
  guestUploads: boolean;
  guestUploadsPerMinute: number;
  /** Without a closing slash. */
  publicUrl: string | undefined;
  /** Starts with a slash, and does not end with one. */
  pathPrefix: string;
  /** Of processed content kept for public reads. */
  cacheBytes: number;
  /** What it leaves out is as in the default pipeline. */
  pipeline: Partial<Pipeline> | undefined;
}

const DEFAULT_LIMITS: FileLimits = {
  maxDimension: 8192,
  maxPixels: 40_000_000,
  maxUploadBytes: 20 * MIB,
  maxTempBytes: 1024 * MIB,
};

const ID = { type: "string", minLength: 1, maxLength: 128 };
const COUNT = { type: "integer", minimum: 1 };

const STEPS = {
  type: "array",
  maxItems: 32,
  items: {
    type: "object",
    additionalProperties: false,
    required: ["instance"],
    properties: {
      id: ID,
      instance: ID,
      params: { type: "array", maxItems: 64, items: ID },
      onNotApplicable: { enum: ["skip", "fail"] },
    },
  },
};

export const PIPELINE_SCHEMA = {
  type: "object",
  additionalProperties: false,
  properties: { path: ID, storage: ID, upload: STEPS, access: STEPS, postSave: STEPS },
};

export const CONFIG_SCHEMA: Readonly<Record<string, JsonSchema>> = {
  files: {
    type: "object",
    additionalProperties: false,
    properties: {
      pipeline: PIPELINE_SCHEMA,
      limits: {
        type: "object",
        additionalProperties: false,
        properties: {
          maxDimension: COUNT,
          maxPixels: COUNT,
          maxUploadBytes: COUNT,
          maxTempBytes: COUNT,
        },
      },
      guestUploads: { type: "boolean", description: "Accepts uploads that have no token." },
      guestUploadsPerMinute: COUNT,
      publicUrl: {
        type: "string",
        pattern: "^https?://[^\\s?#]+$",
        description: "What comes before the path in a file's URL.",
      },
      pathPrefix: {
        type: "string",
        pattern: "^(?!/api(/files)?/?$)(/[\\w-][\\w.-]*)+/?$",
        description: "The path under which files are public. A change needs a restart.",
      },
      cacheBytes: { type: "integer", minimum: 0 },
    },
  },
};

type Written = Partial<Omit<FileSettings, "limits">> & { limits?: Partial<FileLimits> };

export function fileSettings(config: HostConfig): FileSettings {
  const written = (valueAt(config, "files") ?? {}) as Written;
  return {
    limits: { ...DEFAULT_LIMITS, ...written.limits },
    guestUploads: written.guestUploads ?? false,
    guestUploadsPerMinute: written.guestUploadsPerMinute ?? 10,
    publicUrl: written.publicUrl?.replace(/\/$/, ""),
    pathPrefix: (written.pathPrefix ?? "/api/files/public").replace(/\/$/, ""),
    cacheBytes: written.cacheBytes ?? 64 * MIB,
    pipeline: written.pipeline,
  };
}
