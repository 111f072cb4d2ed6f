import { crc32, deflateSync } from "node:zlib";
import sharp, { type Sharp } from "sharp";

export interface Size {
  width: number;
  height: number;
}

const SMALL: Size = { width: 64, height: 48 };

/**
 * Red at the top left, green at the top right, blue at the bottom left and white at the bottom
 * right, so that a turn or a flip shows. Its grain keeps it from compressing to nothing.
 */
export function picture({ width, height }: Size = SMALL): Sharp {
  return sharp(pixels({ width, height }, 0), { raw: { width, height, channels: 3 } });
}

function pixels({ width, height }: Size, turn: number): Buffer {
  const colours = [
    [230, 0, 0],
    [0, 230, 0],
    [0, 0, 230],
    [230, 230, 230],
  ];
  const data = Buffer.alloc(width * height * 3);
  let seed = 1;
  for (let y = 0, at = 0; y < height; y++) {
    for (let x = 0; x < width; x++) {
      const quarter = (y < height / 2 ? 0 : 2) + (x < width / 2 ? 0 : 1);
      seed = (seed * 48_271) % 2_147_483_647;
      for (const value of colours[(quarter + turn) % 4]!) data[at++] = value + (seed % 24);
    }
  }
  return data;
}

/** `size` is as stored: orientations 5 to 8 show it on its side. It names a camera and a place. */
export function phonePhoto(orientation = 1, size: Size = SMALL): Promise<Buffer> {
  return picture(size)
    .withMetadata({ orientation })
    .withExifMerge({
      IFD0: { Make: "Sample camera" },
      IFD3: { GPSLatitudeRef: "N", GPSLatitude: "51/1 30/1 0/1" },
    })
    .jpeg()
    .toBuffer();
}

export function animation(format: "gif" | "webp", frames = 3, size = SMALL): Promise<Buffer> {
  const strip = Buffer.concat(Array.from({ length: frames }, (_, turn) => pixels(size, turn)));
  const { width, height } = size;
  return sharp(strip, { raw: { width, height: height * frames, channels: 3, pageHeight: height } })
    .toFormat(format, { delay: 100, loop: 0, effort: 1 })
    .toBuffer();
}

export interface Sample {
  mimeType: string;
  extension: string;
  animated?: boolean;
  alpha?: boolean;
  make(): Promise<Buffer>;
}

const JPEG = { mimeType: "image/jpeg", extension: "jpg" };
const PNG = { mimeType: "image/png", extension: "png" };
const GIF = { mimeType: "image/gif", extension: "gif" };
const WEBP = { mimeType: "image/webp", extension: "webp" };

/** Each is 64 by 48 pixels. */
export const SAMPLES = {
  jpeg: { ...JPEG, make: () => picture().jpeg().toBuffer() },
  progressiveJpeg: { ...JPEG, make: () => picture().jpeg({ progressive: true }).toBuffer() },
  cmykJpeg: { ...JPEG, make: () => picture().toColourspace("cmyk").jpeg().toBuffer() },
  png: { ...PNG, make: () => picture().png().toBuffer() },
  png16: { ...PNG, make: () => picture().toColourspace("rgb16").png().toBuffer() },
  transparentPng: { ...PNG, alpha: true, make: () => picture().ensureAlpha(0.5).png().toBuffer() },
  gif: { ...GIF, make: () => picture().gif({ effort: 1 }).toBuffer() },
  animatedGif: { ...GIF, animated: true, make: () => animation("gif") },
  webp: { ...WEBP, make: () => picture().webp().toBuffer() },
  animatedWebp: { ...WEBP, animated: true, make: () => animation("webp") },
  avif: {
    mimeType: "image/avif",
    extension: "avif",
    make: () => picture().avif({ effort: 0 }).toBuffer(),
  },
  tiff: { mimeType: "image/tiff", extension: "tif", make: () => picture().tiff().toBuffer() },
} satisfies Record<string, Sample>;

/** It sets `document.title` to "ran" wherever its script is allowed to run. */
export function svg({ width, height }: Size = SMALL): Buffer {
  return Buffer.from(
    `<svg xmlns="http://www.w3.org/2000/svg" width="${width}" height="${height}">` +
      `<script>document.title = "ran"</script><rect width="100%" height="100%" fill="red"/></svg>`,
  );
}

/** The container of a HEIC photo. Its picture data is not real, and sharp has no decoder for it. */
export async function heic(): Promise<Buffer> {
  const text = (await SAMPLES.avif.make()).toString("latin1");
  return Buffer.from(text.replaceAll("avif", "heic").replace("av01", "hvc1"), "latin1");
}

/** A whole, black PNG of few bytes and any number of pixels. */
export function hugePng({ width, height }: Size): Buffer {
  const header = Buffer.from([0, 0, 0, 0, 0, 0, 0, 0, 1, 0, 0, 0, 0]);
  header.writeUInt32BE(width, 0);
  header.writeUInt32BE(height, 4);
  const rows = Buffer.alloc((Math.ceil(width / 8) + 1) * height);
  return Buffer.concat([
    Buffer.from("\x89PNG\r\n\x1a\n", "latin1"),
    pngChunk("IHDR", header),
    pngChunk("IDAT", deflateSync(rows)),
    pngChunk("IEND", Buffer.alloc(0)),
  ]);
}

function pngChunk(type: string, data: Buffer): Buffer {
  const chunk = Buffer.alloc(data.length + 12);
  chunk.writeUInt32BE(data.length);
  chunk.write(type, 4);
  data.copy(chunk, 8);
  chunk.writeUInt32BE(crc32(chunk.subarray(4, -4)), chunk.length - 4);
  return chunk;
}

/** As a download that broke off leaves it. */
export function truncated(bytes: Buffer, share = 0.7): Buffer {
  return bytes.subarray(0, Math.floor(bytes.length * share));
}
