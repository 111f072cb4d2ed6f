const FILE_HEADER_BYTES = 12;
const CHUNK_HEADER_BYTES = 8;
const NEEDED = /VP8[ LX]|ALPH|ANIM|ANMF|ICCP/;
const HAS_EXIF = 0x08;
const HAS_XMP = 0x04;

export function stripWebp(bytes: Buffer, exif: Buffer | undefined): Buffer[] {
  const kept: Buffer[] = [];
  const fileEnd = Math.min(bytes.length, CHUNK_HEADER_BYTES + bytes.readUInt32LE(4));
  for (let at = FILE_HEADER_BYTES; at + CHUNK_HEADER_BYTES <= fileEnd;) {
    const type = bytes.toString("latin1", at, at + 4);
    const size = bytes.readUInt32LE(at + 4);
    const chunk = bytes.subarray(at, at + CHUNK_HEADER_BYTES + size + (size % 2));
    if (NEEDED.test(type)) kept.push(type === "VP8X" ? withFlags(chunk, exif) : chunk);
    at += chunk.length;
  }
  if (exif) kept.push(header("EXIF", exif.length), exif);
  const size = kept.reduce((sum, piece) => sum + piece.length, "WEBP".length);
  return [header("RIFF", size), Buffer.from("WEBP"), ...kept];
}

/** The first chunk announces which others there are. */
function withFlags(chunk: Buffer, exif: Buffer | undefined): Buffer {
  const copy = Buffer.from(chunk);
  const others = copy.readUInt8(CHUNK_HEADER_BYTES) & ~(HAS_EXIF | HAS_XMP);
  copy.writeUInt8(exif ? others | HAS_EXIF : others, CHUNK_HEADER_BYTES);
  return copy;
}

function header(type: string, size: number): Buffer {
  const bytes = Buffer.alloc(CHUNK_HEADER_BYTES);
  bytes.write(type);
  bytes.writeUInt32LE(size, 4);
  return bytes;
}
