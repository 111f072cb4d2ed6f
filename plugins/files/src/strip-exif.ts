import type { Definition, Metadata } from "@holdfast/file-pipeline/plugin";
import { identity } from "./identity.js";
import {
  asImageInput,
  decode,
  type Edit,
  encode,
  type Format,
  formatOf,
  HIGH_QUALITY,
  replaceWith,
  type Sharp,
} from "./images.js";
import { stripGif } from "./metadata/gif.js";
import { stripJpeg } from "./metadata/jpeg.js";
import { orientationOnly, type Stripper } from "./metadata/orientation.js";
import { stripPng } from "./metadata/png.js";
import { stripWebp } from "./metadata/webp.js";

/** sharp can drop metadata only by encoding again. These copy the picture's own bytes. */
const LOSSLESS: Partial<Record<Format, Stripper>> = {
  jpeg: stripJpeg,
  png: stripPng,
  webp: stripWebp,
  gif: stripGif,
};

export const stripExif: Definition<"processor"> = {
  ...identity(
    "strip-exif",
    "Remove metadata",
    "Removes the place, camera and comments of a photo.",
  ),
  kind: "processor",
  stages: {
    upload: {
      configSchemaVersion: 1,
      createInstance: async ({ services }) => ({
        async check({ file: { metadata } }) {
          if (strippedAs(metadata)) return { status: "applicable" };
          // To pass it on would publish the place where it was taken.
          const isPhoto = /^image\/(hei[cf]|jxl|avif)/.test(metadata.mimeType ?? "");
          const reason = `Metadata cannot be removed from ${metadata.mimeType}. Upload a JPEG.`;
          return isPhoto ? { status: "unsupported", reason } : { status: "noop" };
        },
        process: async (input, { signal }) =>
          replaceWith(stripWith(services.images.sharp), asImageInput(input), input, signal),
      }),
    },
  },
};

function strippedAs(metadata: Readonly<Metadata>): Format | undefined {
  if (metadata.mimeType === "image/apng") return "png";
  // An animated AVIF has no sizes, since sharp cannot read it.
  return metadata.width === null ? undefined : formatOf(metadata);
}

function stripWith(sharp: Sharp): Edit {
  return async (bytes, input) => {
    const format = strippedAs(input.metadata) as Format;
    const {
      orientation,
      exif,
      xmp,
      pages = 1,
    } = await sharp(bytes, { failOn: "error" }).metadata();
    const strip = LOSSLESS[format];
    if (strip) return Buffer.concat(strip(bytes, orientationOnly(orientation)));
    if (format === "avif" && !exif && !xmp) return bytes;
    const image = decode(sharp, bytes, input, pages > 1).keepIccProfile();
    return encode(image, format, HIGH_QUALITY);
  };
}
