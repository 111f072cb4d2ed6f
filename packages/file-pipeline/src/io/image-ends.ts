import { crc32 } from "node:zlib";

// Decoding a photo only to learn that it is whole would double the cost of an upload. These walk
// the container to its end instead. Data after the end, such as a motion photo's film, is fine.

const JPEG_END = 0xd9;

export function isWholeJpeg(bytes: Buffer): boolean {
  let at = bytes.indexOf(0xff, 2);
  while (at !== -1 && at + 1 < bytes.length) {
    const marker = bytes[at + 1] as number;
    if (marker === JPEG_END) return true;
    // The rest are an escaped 0xff in picture data, padding, and markers that stand alone.
    const hasSegment = marker >= 0xc0 && marker !== 0xff && (marker < 0xd0 || marker > JPEG_END);
    if (hasSegment && at + 4 > bytes.length) return false;
    // Skipping segments passes over the end marker of an embedded thumbnail.
    at = bytes.indexOf(0xff, hasSegment ? at + 2 + bytes.readUInt16BE(at + 2) : at + 1);
  }
  return false;
}

export function isWholePng(bytes: Buffer): boolean {
  for (let at = 8; at + 12 <= bytes.length;) {
    const sumAt = at + 8 + bytes.readUInt32BE(at);
    if (sumAt + 4 > bytes.length) return false;
    const type = bytes.toString("latin1", at + 4, at + 8);
    if (type === "IEND") return true;
    if (type === "IDAT" && crc32(bytes.subarray(at + 4, sumAt)) !== bytes.readUInt32BE(sumAt)) {
      return false;
    }
    at = sumAt + 4;
  }
  return false;
}

const GIF = { extension: 0x21, frame: 0x2c, trailer: 0x3b };

export function isWholeGif(bytes: Buffer): boolean {
  const paletteBytes = (flags = 0): number => (flags & 0x80 ? 3 * 2 ** ((flags & 7) + 1) : 0);
  let at = 13 + paletteBytes(bytes[10]);
  while (at < bytes.length) {
    const block = bytes[at];
    if (block === GIF.trailer) return true;
    if (block === GIF.frame) at += 11 + paletteBytes(bytes[at + 9]);
    else if (block === GIF.extension) at += 2;
    else return false;

    while (bytes[at]) at += (bytes[at] as number) + 1;
    at++;
    // Some encoders write no trailer.
    if (block === GIF.frame && at === bytes.length) return true;
  }
  return false;
}

export function isWholeWebp(bytes: Buffer): boolean {
  return bytes.length >= 12 && bytes.readUInt32LE(4) + 8 <= bytes.length;
}

/** The boxes that a picture needs. What follows them may be no box at all. */
const HEIF_CONTENT = ["meta", "mdat", "moov"];

/** AVIF and HEIC. */
export function isWholeHeif(bytes: Buffer): boolean {
  let hasData = false;
  for (let at = 0; at + 8 <= bytes.length;) {
    const type = bytes.toString("latin1", at + 4, at + 8);
    let size = bytes.readUInt32BE(at) || bytes.length - at;
    if (size === 1 && at + 16 <= bytes.length) size = Number(bytes.readBigUInt64BE(at + 8));
    if (size < 8 || at + size > bytes.length) return hasData && !HEIF_CONTENT.includes(type);
    hasData ||=
      type === "mdat" || (type === "meta" && bytes.subarray(at, at + size).includes("idat"));
    at += size;
  }
  return hasData;
}
