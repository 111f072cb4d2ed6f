import { KeptBytes } from "./kept-bytes.js";

const FILE_HEADER_BYTES = 12;
const CHUNK_HEADER_BYTES = 8;
const NEEDED = /VP8[ LX]|ALPH|ANIM|ANMF|ICCP/;
const HAS_EXIF = 0x08;
const HAS_XMP = 0x04;

export function stripWebp(bytes: Buffer, exif: Buffer | undefined): Buffer[] {
  const kept = new KeptBytes(bytes);
  const fileEnd = Math.min(bytes.length, CHUNK_HEADER_BYTES + bytes.readUInt32LE(4));
  for (let at = FILE_HEADER_BYTES; at + CHUNK_HEADER_BYTES <= fileEnd;) {
    const type = bytes.toString("latin1", at, at + 4);
    const size = bytes.readUInt32LE(at + 4);
    const end = at + CHUNK_HEADER_BYTES + size + (size % 2);
    if (NEEDED.test(type)) kept.keep(at, end);
    at = end;
  }
  setFlags(kept.bytes, exif);
  const chunks = exif ? [kept.bytes, header("EXIF", exif.length), exif] : [kept.bytes];
  const size = chunks.reduce((sum, piece) => sum + piece.length, "WEBP".length);
  return [header("RIFF", size), Buffer.from("WEBP"), ...chunks];
}

/** A first chunk of the type VP8X announces which others there are. */
function setFlags(chunks: Buffer, exif: Buffer | undefined): void {
  if (chunks.toString("latin1", 0, 4) !== "VP8X") return;
  const others = (chunks[CHUNK_HEADER_BYTES] ?? 0) & ~(HAS_EXIF | HAS_XMP);
  chunks[CHUNK_HEADER_BYTES] = exif ? others | HAS_EXIF : others;
}

function header(type: string, size: number): Buffer {
  const bytes = Buffer.alloc(CHUNK_HEADER_BYTES);
  bytes.write(type);
  bytes.writeUInt32LE(size, 4);
  return bytes;
}
