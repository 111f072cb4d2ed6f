import { crc32 } from "node:zlib";
import { KeptBytes } from "./kept-bytes.js";

const SIGNATURE_BYTES = 8;
/** A chunk's length, type and checksum. */
const FRAME_BYTES = 12;
/** The chunks of the picture, its colours and its animation. */
const NEEDED = /IHDR|PLTE|IDAT|IEND|tRNS|gAMA|cHRM|sRGB|iCCP|cICP|mDCV|cLLI|sBIT|pHYs|[af]cTL|fdAT/;

export function stripPng(bytes: Buffer, exif: Buffer | undefined): Buffer[] {
  const kept = new KeptBytes(bytes);
  kept.keep(0, SIGNATURE_BYTES);
  let exifAt: number | undefined;
  for (let at = SIGNATURE_BYTES; at + FRAME_BYTES <= bytes.length;) {
    const type = bytes.toString("latin1", at + 4, at + 8);
    const end = at + FRAME_BYTES + bytes.readUInt32BE(at);
    if (NEEDED.test(type)) kept.keep(at, end);
    if (type === "IHDR") exifAt ??= kept.length;
    if (type === "IEND") break;
    at = end;
  }
  if (!exif || exifAt === undefined) return [kept.bytes];
  return [kept.bytes.subarray(0, exifAt), exifChunk(exif), kept.bytes.subarray(exifAt)];
}

function exifChunk(exif: Buffer): Buffer {
  const body = Buffer.concat([Buffer.from("eXIf"), exif]);
  const chunk = Buffer.concat([Buffer.alloc(4), body, Buffer.alloc(4)]);
  chunk.writeUInt32BE(exif.length);
  chunk.writeUInt32BE(crc32(body), chunk.length - 4);
  return chunk;
}
