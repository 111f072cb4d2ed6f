import { byteClass } from "./bytes.js";

/** Writes the bytes that `from[start..end]` stands for into `into`, and returns how many. */
export type Decoder = (from: Buffer, start: number, end: number, into: Buffer) => number;

// Node's own decoders need a string for each try, and a key is tried at every alignment.

export const HEX_BYTES: Uint8Array = byteClass(/[0-9a-f]/i);
export const BASE64_BYTES: Uint8Array = byteClass(/[0-9a-z+/_-]/i);
export const PERCENT = 0x25;
export const PLUS = 0x2b;
const SPACE = 0x20;

const HEX_VALUES = HEX_BYTES.map((_, byte) => parseInt(String.fromCharCode(byte), 16));
const BASE64_VALUES = BASE64_BYTES.map(
  (_, byte) => Buffer.from(`AAA${String.fromCharCode(byte)}`, "base64")[2] ?? 0,
);

const hexPair = (from: Buffer, at: number): number =>
  (HEX_VALUES[from[at]!]! << 4) | HEX_VALUES[from[at + 1]!]!;

export const decodeHex: Decoder = (from, start, end, into) => {
  let length = 0;
  for (let at = start; at + 1 < end; at += 2) into[length++] = hexPair(from, at);
  return length;
};

/** Either alphabet, without padding. */
export const decodeBase64: Decoder = (from, start, end, into) => {
  let length = 0;
  let pending = 0;
  let bits = 0;
  for (let at = start; at < end; at++) {
    pending = (pending << 6) | BASE64_VALUES[from[at]!]!;
    bits += 6;
    if (bits >= 8) into[length++] = pending >> (bits -= 8);
  }
  return length;
};

/** Returns, for each decoded byte and for their end, the place in `from`. */
export function decodePercent(
  from: Buffer,
  end: number,
  into: Buffer,
  plusIsSpace: boolean,
): number[] {
  const places: number[] = [];
  for (let at = 0; at < end; at++) {
    const isEscape =
      from[at] === PERCENT && at + 2 < end && HEX_BYTES[from[at + 1]!] && HEX_BYTES[from[at + 2]!];
    const plain = plusIsSpace && from[at] === PLUS ? SPACE : from[at]!;
    into[places.length] = isEscape ? hexPair(from, at + 1) : plain;
    places.push(at);
    if (isEscape) at += 2;
  }
  places.push(end);
  return places;
}
