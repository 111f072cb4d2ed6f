import { readFile } from "node:fs/promises";
import { HoldfastError, messageOf } from "@holdfast/registry-core";
import type { InstanceServices, Metadata } from "../types/plugins.js";
import { isWholeGif, isWholeHeif, isWholeJpeg, isWholePng, isWholeWebp } from "./image-ends.js";
import { mediaTypeOf } from "./media-type.js";
import type { TempFile } from "./temp-space.js";

type Sharp = InstanceServices["images"]["sharp"];
export type Detected = Readonly<Metadata & { byteSize: number }>;

interface ImageFormat {
  name: string;
  isWhole?: (bytes: Buffer) => boolean;
  /** Whether further pages are frames, and not the pages of a document or a burst. */
  animates?: boolean;
  /** What sharp says of a sound file that it cannot size. */
  beyondSharp?: RegExp;
}

/** Parsing takes some fifty times an SVG's size in memory, so a larger one gets no sizes. */
const MAX_SVG_BYTES = 1024 * 1024;

const HEIC: ImageFormat = { name: "HEIC", isWhole: isWholeHeif };
const FORMATS: Record<string, ImageFormat | undefined> = {
  "image/jpeg": { name: "JPEG", isWhole: isWholeJpeg },
  "image/png": { name: "PNG", isWhole: isWholePng },
  "image/apng": { name: "PNG", isWhole: isWholePng },
  "image/gif": { name: "GIF", isWhole: isWholeGif, animates: true },
  "image/webp": { name: "WebP", isWhole: isWholeWebp, animates: true },
  // sharp reads no animated AVIF.
  "image/avif": { name: "AVIF", isWhole: isWholeHeif, beyondSharp: /unsupported image format/ },
  "image/heic": HEIC,
  "image/heif": HEIC,
  // A sheet of symbols has no size, and sharp misses a root that follows a long comment.
  "image/svg+xml": { name: "SVG", beyondSharp: /bad dimensions|unsupported image format/ },
  "image/tiff": { name: "TIFF" },
};

/** Throws `INVALID_IMAGE` for an image that is cut short, unreadable or has too many pixels. */
export async function detect(file: TempFile, maxPixels: number): Promise<Detected> {
  const mimeType = await mediaTypeOf(file);
  const plain = { mimeType, byteSize: file.size, width: null, height: null };
  const format = FORMATS[mimeType ?? ""];
  if (!format || (format.name === "SVG" && file.size > MAX_SVG_BYTES)) return plain;

  // Given a path, sharp's cache would keep the file open, and an SVG could embed its neighbours.
  const bytes = file.bytes ?? (await readFile(file.path));
  if (format.isWhole?.(bytes) === false) throw damaged(format);
  const sharp = await loadSharp();
  if (format === HEIC && !sharp.format.heif.input.fileSuffix?.includes(".heic")) return plain;

  const header = await sharp(bytes, { limitInputPixels: false })
    .metadata()
    .catch((cause: unknown) => {
      if (format.beyondSharp?.test(messageOf(cause))) return;
      throw damaged(format, cause);
    });
  if (!header) return plain;

  const { width, height } = header.autoOrient;
  const frames = format.animates ? (header.pages ?? 1) : 1;
  if (width * height * frames > maxPixels) throw tooManyPixels(width, height, frames, maxPixels);
  if (format.name === "TIFF") await decodeTiff(sharp, bytes, format);
  const animated = frames > 1 || mimeType === "image/apng";
  return { ...plain, width, height, animated, alpha: header.hasAlpha };
}

/** A TIFF has no end to look for. */
async function decodeTiff(sharp: Sharp, bytes: Buffer, format: ImageFormat): Promise<void> {
  try {
    const image = sharp(bytes, { limitInputPixels: false, failOn: "error" });
    await image.resize(1, 1, { fit: "fill" }).raw().toBuffer();
  } catch (cause) {
    throw damaged(format, cause);
  }
}

async function loadSharp(): Promise<Sharp> {
  try {
    return (await import("sharp")).default;
  } catch (cause) {
    const problem = 'Images need the package "sharp", which could not be loaded.';
    const remedy = "Install it with `npm install sharp`.";
    throw new HoldfastError("SHARP_MISSING", problem, { remedy, cause });
  }
}

function damaged({ name }: ImageFormat, cause?: unknown): HoldfastError {
  return new HoldfastError("INVALID_IMAGE", `The ${name} image is truncated or damaged.`, {
    remedy: "Save or download it again.",
    cause,
  });
}

function tooManyPixels(width: number, height: number, frames: number, limit: number): Error {
  const size = `${width} by ${height}${frames > 1 ? ` in each of ${frames} frames` : ""}`;
  const problem = `The image has too many pixels: ${size}, and the limit is ${limit} in all.`;
  return new HoldfastError("INVALID_IMAGE", problem, {
    remedy: "Use a smaller one, or raise files.limits.maxPixels.",
    details: { limit },
  });
}
