import type { ServerResponse } from "node:http";
import { HoldfastError } from "@holdfast/registry-core";
import parseRange from "range-parser";

const UNSATISFIABLE = -1;
const LAST_BYTES = /^bytes=\s*-(\d+)$/;

/** From `start` up to, and not including, `end`. */
export interface ByteRange {
  start: number;
  end: number;
}

/** The one range that is asked for. Several, or a malformed one, get the whole file. */
export function rangeAsked(
  res: ServerResponse,
  size: number,
  etag: string | undefined,
): ByteRange | undefined {
  const { method, headers } = res.req;
  const { range, "if-range": condition } = headers;
  if (method !== "GET" || !range?.startsWith("bytes=")) return undefined;
  if (condition !== undefined && condition !== etag) return undefined;

  // Asking for more last bytes than there are is asking for all, which the parser would refuse.
  if (Number(LAST_BYTES.exec(range)?.[1]) > size) return undefined;

  const ranges = parseRange(size, range, { combine: true });
  if (ranges === UNSATISFIABLE) {
    res.setHeader("content-range", `bytes */${size}`);
    throw new HoldfastError("RANGE_NOT_SATISFIABLE", `The file has ${size} bytes.`);
  }
  const [first, second] = typeof ranges === "number" ? [] : ranges;
  return first && !second ? { start: first.start, end: first.end + 1 } : undefined;
}

/** A storage reads from the first byte, so those before the range are read and dropped. */
export async function* bytesIn(
  chunks: AsyncIterable<Uint8Array>,
  { start, end }: ByteRange,
): AsyncGenerator<Uint8Array> {
  let offset = 0;
  for await (const chunk of chunks) {
    if (offset + chunk.length > start) {
      yield chunk.subarray(Math.max(start - offset, 0), end - offset);
    }
    offset += chunk.length;
    if (offset >= end) return;
  }
}
