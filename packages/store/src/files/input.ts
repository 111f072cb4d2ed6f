import { type ByteRange, HoldfastError } from "@holdfast/registry-core";
import { FILE_KEY_BYTES, keyProblem, textProblem } from "../limits.js";

export function checkedKey(key: string, maxBytes = FILE_KEY_BYTES): string {
  const problem = keyProblem(key, maxBytes);
  if (problem) throw invalid("key", `A file key ${problem}.`);
  return key;
}

export function checkedPrefix(prefix: string): string {
  const problem = textProblem(prefix);
  if (problem) throw invalid("prefix", `The prefix ${problem}.`);
  return prefix;
}

export function checkedRange(range: ByteRange): Required<ByteRange> {
  const { start = 0, end = Number.MAX_SAFE_INTEGER } = range;
  if (![start, end].every((offset) => Number.isSafeInteger(offset) && offset >= 0)) {
    throw invalid("range", "The offsets of a byte range must be whole numbers, 0 or more.");
  }
  return { start, end };
}

export function invalid(field: string, problem: string): HoldfastError {
  return new HoldfastError("FILES_INVALID_INPUT", problem, { field });
}
