import { HoldfastError, type Log } from "@holdfast/registry-core";

/** Nothing is read from the environment, a profile or a metadata service. */
export interface S3Options {
  /** Such as `https://s3.eu-west-1.amazonaws.com`. The bucket's name goes in the path. */
  endpoint: string;
  bucket: string;
  /** `us-east-1` by default. */
  region?: string | undefined;
  /** The folder in the bucket under which everything is kept. */
  prefix?: string | undefined;
  accessKeyId: string;
  secretAccessKey: string;
  /** How long the server may stay silent; 10,000 by default. */
  timeoutMs?: number | undefined;
  /** Hears of unfinished uploads that could not be removed. */
  log?: Log | undefined;
}

export interface S3Settings {
  readonly bucket: string;
  readonly bucketUrl: string;
  readonly region: string;
  /** Empty, or ends with a slash. */
  readonly prefix: string;
  readonly accessKeyId: string;
  readonly secretAccessKey: string;
  readonly timeoutMs: number;
}

const DEFAULT_TIMEOUT_MS = 10_000;
const BUCKET = /^[a-z0-9][\w.-]{1,254}$/i;
const WORD = /^[!-~]+$/;
/** With the longest escaped key, this stays within S3's 1,024 bytes. */
const PREFIX_BYTES = 200;

export function settingsOf(options: S3Options): S3Settings {
  const { region = "us-east-1", timeoutMs = DEFAULT_TIMEOUT_MS } = options;
  const bucket = options.bucket.trim();
  if (!BUCKET.test(bucket)) throw mistake("bucket", "must be a name alone, with no s3:// or slash");
  return {
    bucket,
    bucketUrl: `${endpointOf(options.endpoint)}/${bucket}`,
    region: wordOf("region", region),
    prefix: prefixOf(options.prefix ?? ""),
    accessKeyId: wordOf("accessKeyId", options.accessKeyId),
    secretAccessKey: wordOf("secretAccessKey", options.secretAccessKey),
    timeoutMs,
  };
}

function endpointOf(text: string): string {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (!url || !["http:", "https:"].includes(url.protocol)) {
    throw mistake("endpoint", "must be a URL that starts with https:// or http://");
  }
  if (url.href !== `${url.origin}/`) {
    throw mistake("endpoint", "must have no login, path or query; the bucket has its own field");
  }
  return url.origin;
}

function prefixOf(text: string): string {
  const folders = text.trim().split("/").filter(Boolean);
  const prefix = folders.map((folder) => `${folder}/`).join("");
  const hasDots = folders.some((folder) => folder === "." || folder === "..");
  if (hasDots || Buffer.byteLength(prefix) > PREFIX_BYTES) {
    throw mistake("prefix", `must have at most ${PREFIX_BYTES} bytes, and no "." or ".." folder`);
  }
  return prefix;
}

/** A key that was pasted, or read from a file, often ends with a line break. */
function wordOf(field: string, text: string): string {
  if (!WORD.test(text.trim())) throw mistake(field, "must be ASCII text with no space in it");
  return text.trim();
}

/** It never quotes the value, which may hold a secret. */
function mistake(field: string, problem: string): HoldfastError {
  return new HoldfastError("S3_INVALID_CONFIG", `The S3 setting "${field}" ${problem}.`, { field });
}
