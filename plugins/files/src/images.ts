import type {
  AccessCheckInput,
  AccessResult,
  UploadCheckInput,
  CheckResult,
  InstanceServices,
  Metadata,
  Output,
} from "@holdfast/file-pipeline/plugin";
import { withBytes } from "./whole-file.js";

export type Sharp = InstanceServices["images"]["sharp"];
export type Image = ReturnType<Sharp>;
export type Format = "jpeg" | "png" | "gif" | "webp" | "avif" | "tiff";

/** What the upload and access stages have in common. */
export type ImageInput = AccessCheckInput;

/** Gives the new content. */
export type Edit = (bytes: Buffer, input: ImageInput) => Promise<Uint8Array>;

/** For an image that is encoded again and was not asked to get smaller. */
export const HIGH_QUALITY = 90;
/** The default of 4 takes several times as long for a few percent. */
const AVIF_EFFORT = 2;
const FORMATS: readonly Format[] = ["jpeg", "png", "gif", "webp", "avif", "tiff"];

class BadImage extends Error {}

/** Nothing for what is not a picture of pixels that sharp can write back. */
export function formatOf({ mimeType }: Readonly<Metadata>): Format | undefined {
  return FORMATS.find((format) => mimeType === `image/${format}`);
}

export function appliesIf(condition: unknown): CheckResult {
  return { status: condition ? "applicable" : "noop" };
}

export function asImageInput({ file, params, limits }: UploadCheckInput): ImageInput {
  return { metadata: file.metadata, params, limits, getFile: async () => file };
}

export async function replaceWith(
  edit: Edit,
  input: ImageInput,
  outputs: { createOutput(): Promise<Output> },
  signal: AbortSignal,
): Promise<AccessResult> {
  const file = await input.getFile();
  try {
    return await withBytes(file, signal, async (bytes) => {
      const edited = await edit(bytes, input);
      signal.throwIfAborted();
      const output = await outputs.createOutput();
      await output.write(ReadableStream.from([edited]));
      return { status: "replace", output };
    });
  } catch (error) {
    // Damage inside a whole file shows only here, and is no fault of the plugin's.
    if (error instanceof BadImage) return { status: "reject", reason: error.message };
    throw error;
  }
}

/** Upright, and with all its frames if it is to stay `animated`. */
export function decode(sharp: Sharp, bytes: Buffer, input: ImageInput, animated: boolean): Image {
  return sharp(bytes, {
    animated,
    // sharp cannot turn frames.
    autoOrient: !animated,
    // Many cameras write files that draw a warning, and that every viewer shows.
    failOn: "error",
    limitInputPixels: input.limits.maxPixels,
  });
}

export async function encode(image: Image, format: Format, quality?: number): Promise<Buffer> {
  try {
    return await withEncoder(image, format, quality).toBuffer();
  } catch (error) {
    const reason = (error as Error).message.split("\n", 1)[0];
    throw new BadImage(`The image is damaged, or cannot be written as ${format}: ${reason}`);
  }
}

function withEncoder(image: Image, format: Format, quality: number | undefined): Image {
  if (format === "jpeg") return image.flatten({ background: "white" }).jpeg({ quality });
  if (format === "webp") return image.webp({ quality });
  if (format === "avif") return image.avif({ quality, effort: AVIF_EFFORT });
  if (format === "gif") return image.gif({ keepDuplicateFrames: true });
  return format === "png" ? image.png() : image.tiff({ compression: "lzw" });
}
