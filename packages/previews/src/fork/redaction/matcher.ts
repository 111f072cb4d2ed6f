import { WORD_BYTES } from "./bytes.js";
import { ABSENT, type Dictionary, HEAD_BYTES, LONGEST_KEPT } from "./dictionary.js";
import { Filter } from "./filter.js";
import { forEachId } from "./pause.js";
import { SEGMENT, SUBSTRING } from "./values.js";
import { NOWHERE, WINDOW, Windows } from "./windows.js";

/** A shorter secret turns up in some handle by chance, and says nothing there. */
const SHORTEST_AVOIDED = 4;

/**
 * Finds the dictionary's secrets in bytes: the leftmost, and of those the longest.
 *
 * Every eight bytes are tested against a filter of the secrets' beginnings. A hit is
 * followed for as long as its first 16, 32 and 64 bytes also begin some secret, with one look-up
 * for each length that secrets have. So the cost does not depend on how many share a prefix.
 */
export class Matcher {
  /** Of the last match. */
  start = 0;
  end = 0;
  id: number = ABSENT;

  private readonly windows: Windows;
  private readonly prefixes: Filter;
  /** By length in bytes, the flags of the secrets that have it. */
  private readonly flagsByLength = new Uint8Array(LONGEST_KEPT + 1);
  /** How far a match is followed byte by byte. */
  private longest = 0;
  private longestSegment = 0;
  /** Lengths above `LONGEST_KEPT`, longest first, each with the base to that power. */
  private longLengths: { length: number; power: number }[] = [];
  /** Hashes of the searched bytes from `runningFrom` to each later place; made on demand. */
  private running: Int32Array | undefined;
  private runningFrom = 0;

  private constructor(private readonly dictionary: Dictionary) {
    this.windows = new Windows(dictionary.size);
    this.prefixes = new Filter(dictionary.size);
  }

  /** Secrets that are added later are not found. */
  static async of(dictionary: Dictionary, signal?: AbortSignal): Promise<Matcher> {
    const matcher = new Matcher(dictionary);
    const longLengths = new Set<number>();
    await forEachId(dictionary.size, signal, (id) => matcher.learn(id, longLengths));
    matcher.windows.shrink();
    matcher.longLengths = [...longLengths]
      .sort((a, b) => b - a)
      .map((length) => ({ length, power: power(dictionary.base, length) }));
    return matcher;
  }

  get hasSegments(): boolean {
    return this.longestSegment > 0;
  }

  findSubstring(bytes: Buffer, start: number, end: number): boolean {
    this.running = undefined;
    return this.nextSubstring(bytes, start, end);
  }

  /** Goes on in the bytes that `findSubstring` was given, from `start`. */
  nextSubstring(bytes: Buffer, start: number, end: number): boolean {
    if (this.longest === 0) return false;
    for (let at = start; (at = this.windows.next(bytes, at, end)) !== NOWHERE; at++) {
      if (this.follow(bytes, at, end)) return true;
    }
    return false;
  }

  /** Finds a short secret that is delimited on both sides, at or after `from`. */
  findSegment(bytes: Buffer, start: number, end: number, from: number = start): boolean {
    if (this.longestSegment === 0) return false;
    for (let at = from; at < end; at++) {
      if (at > start && WORD_BYTES[bytes[at - 1]!] === 1) continue;
      for (let to = Math.min(end, at + this.longestSegment); to > at; to--) {
        if (to < end && WORD_BYTES[bytes[to]!] === 1) continue;
        if (this.isSegment(bytes, at, to)) return true;
      }
    }
    return false;
  }

  findInKey(bytes: Buffer, start: number, end: number): boolean {
    return this.findSubstring(bytes, start, end) || this.findSegment(bytes, start, end);
  }

  /** Whether a would-be handle holds a short secret, delimited or not. */
  holdsShortSecret(bytes: Buffer, end: number): boolean {
    for (let length = SHORTEST_AVOIDED; length <= Math.min(end, this.longestSegment); length++) {
      for (let at = 0; at + length <= end; at++) {
        if (this.isSegment(bytes, at, at + length)) return true;
      }
    }
    return false;
  }

  private learn(id: number, longLengths: Set<number>): void {
    const { dictionary } = this;
    const length = dictionary.lengthOf(id);
    if (dictionary.has(id, SUBSTRING)) {
      if (length > LONGEST_KEPT) longLengths.add(length);
      else this.flagsByLength[length]! |= SUBSTRING;
      this.longest = Math.max(this.longest, length > LONGEST_KEPT ? HEAD_BYTES : length);
      let hash = dictionary.extendHash(id, 0, 0, WINDOW);
      this.windows.add(dictionary.pageOf(id), dictionary.startOf(id));
      this.prefixes.add(hash);
      for (let to = 2 * WINDOW; to <= Math.min(length, HEAD_BYTES); to *= 2) {
        hash = dictionary.extendHash(id, hash, to / 2, to);
        this.prefixes.add(hash);
      }
    } else if (dictionary.has(id, SEGMENT) && length <= LONGEST_KEPT) {
      this.flagsByLength[length]! |= SEGMENT;
      this.longestSegment = Math.max(this.longestSegment, length);
    }
  }

  private isSegment(bytes: Buffer, start: number, end: number): boolean {
    if ((this.flagsByLength[end - start]! & SEGMENT) === 0) return false;
    return this.accept(this.dictionary.find(bytes, start, end), SEGMENT, start, end);
  }

  private accept(id: number, flag: number, start: number, end: number): boolean {
    if (!this.dictionary.has(id, flag)) return false;
    this.start = start;
    this.end = end;
    this.id = id;
    return true;
  }

  /** Finds the longest secret that begins at `start`. */
  private follow(bytes: Buffer, start: number, end: number): boolean {
    const { dictionary } = this;
    let hash = dictionary.hash(bytes, start, start + WINDOW);
    const most = Math.min(end - start, this.longest);
    let found = false;
    let checkpoint = WINDOW;
    for (let length = WINDOW; ; length++) {
      if (length === checkpoint && length <= HEAD_BYTES) {
        if (!this.prefixes.mayHave(hash)) return found;
        checkpoint *= 2;
      }
      if ((this.flagsByLength[length]! & SUBSTRING) !== 0) {
        const id = dictionary.find(bytes, start, start + length, hash);
        if (this.accept(id, SUBSTRING, start, start + length)) found = true;
      }
      if (length === most) break;
      hash = (Math.imul(hash, dictionary.base) + bytes[start + length]! + 1) | 0;
    }
    return (most >= HEAD_BYTES && this.followFar(bytes, start, end)) || found;
  }

  /** Costs one step for each long length, so repetitive text cannot make it quadratic. */
  private followFar(bytes: Buffer, start: number, end: number): boolean {
    for (const { length, power } of this.longLengths) {
      if (length > end - start) continue;
      const running = this.running ?? this.hashOnwards(bytes, start, end);
      const from = start - this.runningFrom;
      const hash = (running[from + length]! - Math.imul(running[from]!, power)) | 0;
      const id = this.dictionary.find(bytes, start, start + length, hash);
      if (this.accept(id, SUBSTRING, start, start + length)) return true;
    }
    return false;
  }

  private hashOnwards(bytes: Buffer, start: number, end: number): Int32Array {
    const running = new Int32Array(end - start + 1);
    for (let at = 0; at < end - start; at++) {
      running[at + 1] = Math.imul(running[at]!, this.dictionary.base) + bytes[start + at]! + 1;
    }
    this.running = running;
    this.runningFrom = start;
    return running;
  }
}

/** Modulo 2^32. */
function power(base: number, exponent: number): number {
  let result = 1;
  for (; exponent > 0; exponent >>>= 1) {
    if (exponent & 1) result = Math.imul(result, base);
    base = Math.imul(base, base);
  }
  return result;
}
