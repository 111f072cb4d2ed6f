import { KeptBytes } from "./kept-bytes.js";

const HEADER_BYTES = 13;
const DESCRIPTOR_BYTES = 10;
const EXTENSION = 0x21;
const FRAME = 0x2c;
const TRAILER = 0x3b;
const FRAME_CONTROL = 0xf9;
const COMMENT = 0xfe;
const APPLICATION = 0xff;
/** The application extensions for looping and for colours. */
const NEEDED = /^(NETSCAPE|ANIMEXTS|ICCRGBG1)/;

export function stripGif(bytes: Buffer): Buffer[] {
  let at = HEADER_BYTES + paletteBytes(bytes[10]);
  const kept = new KeptBytes(bytes);
  kept.keep(0, at);
  while (bytes[at] === FRAME || bytes[at] === EXTENSION) {
    const isFrame = bytes[at] === FRAME;
    // A frame has one byte, its code size, between its palette and its data.
    const dataAt =
      at + (isFrame ? DESCRIPTOR_BYTES + paletteBytes(bytes[at + 9]) + 1 : headBytes(bytes, at));
    const block = bytes.subarray(at, endOfData(bytes, dataAt));
    if (isFrame || isNeeded(block)) kept.keep(at, at + block.length);
    // Decoders pass over a stray zero between blocks.
    for (at += block.length; bytes[at] === 0;) at++;
  }
  return [kept.bytes, Buffer.of(TRAILER)];
}

/** To sharp, the first run of any extension but a comment is a head, and ends nothing if empty. */
function headBytes(bytes: Buffer, at: number): number {
  return bytes[at + 1] === COMMENT ? 2 : 3 + (bytes[at + 2] ?? 0);
}

function isNeeded(extension: Buffer): boolean {
  if (extension[1] === FRAME_CONTROL) return true;
  return extension[1] === APPLICATION && NEEDED.test(extension.toString("latin1", 3, 11));
}

function paletteBytes(flags = 0): number {
  return flags & 0x80 ? 3 * 2 ** ((flags & 0x07) + 1) : 0;
}

/** Data comes in runs that each begin with their length, and ends with an empty one. */
function endOfData(bytes: Buffer, from: number): number {
  let at = from;
  while (bytes[at]) at += bytes.readUInt8(at) + 1;
  return at + 1;
}
