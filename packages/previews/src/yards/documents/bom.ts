import { corrupt } from "./errors.js";

const UTF8_MARK = Buffer.from("\ufeff");
const UTF16_MARKS = new Set(["fffe", "feff"]);

/** The first bytes of a file, without a byte order mark. */
export function withoutMark(head: Buffer, where: string): Buffer {
  if (UTF16_MARKS.has(head.toString("hex", 0, 2))) {
    throw corrupt(where, "is UTF-16", "Save it as UTF-8.");
  }
  const isMarked = head.subarray(0, UTF8_MARK.length).equals(UTF8_MARK);
  return isMarked ? head.subarray(UTF8_MARK.length) : head;
}
