import { KeptBytes } from "./kept-bytes.js";

const MARK = 0xff;
const APP0 = 0xe0;
const APP1 = 0xe1;
const APP15 = 0xef;
const COMMENT = 0xfe;
const END_OF_IMAGE = 0xd9;
/** The application segments that say how to show the colours. */
const NEEDED = /^(JFIF\0|ICC_PROFILE\0|Adobe)/;

/** What follows the picture goes too: phones put further pictures and clips there. */
export function stripJpeg(bytes: Buffer, exif: Buffer | undefined): Buffer[] {
  const kept = new KeptBytes(bytes);
  // EXIF data goes first, or after an APP0 segment that is.
  let exifAt = 0;
  let at = nextMarker(bytes, 2);
  while (at + 4 <= bytes.length && bytes[at + 1] !== END_OF_IMAGE) {
    const marker = bytes.readUInt8(at + 1);
    const end = at + 2 + bytes.readUInt16BE(at + 2);
    // A scan's coded data lies between its segment and the next marker.
    const next = nextMarker(bytes, end);
    const isMetadata = marker === COMMENT || (marker >= APP0 && marker <= APP15);
    if (!isMetadata) kept.keep(at, next);
    else if (marker !== COMMENT && NEEDED.test(bytes.toString("latin1", at + 4, at + 16))) {
      if (marker === APP0 && kept.length === 0) exifAt = end - at;
      kept.keep(at, end);
    }
    at = next;
  }
  const [before, after] = [kept.bytes.subarray(0, exifAt), kept.bytes.subarray(exifAt)];
  const added = exif ? [exifSegment(exif)] : [];
  return [bytes.subarray(0, 2), before, ...added, after, Buffer.of(MARK, END_OF_IMAGE)];
}

/** Passes over stuffed bytes, padding and restart markers, which have no length. */
function nextMarker(bytes: Buffer, from: number): number {
  for (let at = bytes.indexOf(MARK, from); at >= 0; at = bytes.indexOf(MARK, at + 1)) {
    const marker = bytes[at + 1] ?? 0;
    const isRestart = marker >= 0xd0 && marker <= 0xd7;
    if (marker > 1 && marker !== MARK && !isRestart) return at;
  }
  return bytes.length;
}

function exifSegment(exif: Buffer): Buffer {
  const segment = Buffer.concat([Buffer.of(MARK, APP1, 0, 0), Buffer.from("Exif\0\0"), exif]);
  segment.writeUInt16BE(segment.length - 2, 2);
  return segment;
}
