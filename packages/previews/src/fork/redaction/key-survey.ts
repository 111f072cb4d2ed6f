import { byteClass, endOfRun, includesByte, Scratch, WORD_BYTES } from "./bytes.js";
import type { CellVisitor } from "./collector.js";
import {
  BASE64_BYTES,
  decodeBase64,
  decodeHex,
  decodePercent,
  type Decoder,
  HEX_BYTES,
  PERCENT,
  PLUS,
} from "./decoders.js";
import { type Algorithm, ALGORITHMS, DIGEST_BYTES } from "./dictionary.js";
import type { DigestSet } from "./digests.js";
import type { Family } from "./families.js";
import type { Matcher } from "./matcher.js";
import type { ColumnPlan } from "./plan.js";
import { HANDLE_LENGTH, HANDLE_PATTERN, isTextual } from "./shapes.js";
import { CHANGED_KEY, SECRET, SUBSTRING_LENGTH, type Values } from "./values.js";

const PADDING_BYTES = byteClass(/=/);
const PRINTABLE_BYTES = byteClass(/[ -~]/);
/** Decoded noise often equals a one-byte value, or has a short one between stray delimiters. */
const SHORTEST_DECODED_VALUE = 2;
const SHORTEST_DECODED_TEXT = 6;
const LONGEST_DECODED_TEXT = 128;
const MD5_HEX_LENGTH = 2 * DIGEST_BYTES.md5;
/** Versions 1 to 8, in the standard variant. Most digests cast to a UUID are not. */
const STANDARD_UUID = /^.{14}[1-8].{4}[89ab]/i;

/** Whether the column's keys are looked at: a reference adds nothing to what its parent has. */
export function isSurveyed({ action, column, family }: ColumnPlan): boolean {
  if (action !== "search" || !family.isKey || column.kind === "json") return false;
  if (!family.roots.includes(column) && !foldsReferences(family)) return false;
  return isTextual(column) || column.kind === "uuid" || column.flexible === true;
}

/** A reference may be spelt unlike its key, so one of them can change while the other does not. */
export const foldsReferences = (family: Family): boolean =>
  family.ignoresCase && family.columns.length > 1 && family.columns.some(isTextual);

/**
 * Finds keys that hold a redacted value in some encoding (PV-42). The encoded part becomes a
 * secret itself, so the search for copies replaces it in the key and in whatever refers to it.
 */
export class KeySurvey {
  /** The algorithms that the keys of each column look like digests of. */
  readonly digestsWanted: Map<ColumnPlan, Set<Algorithm>> = new Map();

  private readonly key = new Scratch();
  private readonly decoded = new Scratch();
  private end = 0;
  private isDerived = false;

  constructor(
    private readonly values: Values,
    private readonly matcher: Matcher,
    private readonly followsKeys: boolean,
  ) {}

  encodingVisitor(plan: ColumnPlan): CellVisitor {
    const wanted = new Set<Algorithm>();
    this.digestsWanted.set(plan, wanted);
    if (plan.column.kind === "uuid") {
      return (cell) => {
        if (typeof cell === "string" && !STANDARD_UUID.test(cell)) wanted.add("md5");
      };
    }
    const want = (algorithm: Algorithm): boolean => {
      wanted.add(algorithm);
      return false;
    };
    return this.visitor(plan, (cell) => {
      this.reserveLookalikes(plan.family, cell);
      this.findPercentEncoded();
      this.findInRuns(HEX_BYTES, decodeHex, 2);
      this.findInRuns(BASE64_BYTES, decodeBase64, 4);
      this.findDigests(typeof cell !== "string", want);
    });
  }

  digestVisitor(plan: ColumnPlan, sets: ReadonlyMap<Algorithm, DigestSet>): CellVisitor {
    const isDigest = (algorithm: Algorithm): boolean =>
      sets.get(algorithm)?.has(this.decoded.bytes) ?? false;
    return this.visitor(plan, (cell) => {
      if (plan.column.kind !== "uuid" || typeof cell !== "string") {
        this.findDigests(typeof cell !== "string", isDigest);
        return;
      }
      this.decoded.bytes.write(cell.replaceAll("-", ""), "hex");
      if (isDigest("md5")) this.markDerived(0, this.end);
    });
  }

  private visitor(plan: ColumnPlan, look: (cell: string | Uint8Array) => void): CellVisitor {
    const { family } = plan;
    const tracksChanges = this.followsKeys || foldsReferences(family);
    return (cell) => {
      if (typeof cell === "number" || typeof cell === "bigint") return;
      this.end = this.key.load(cell);
      this.decoded.reserve(this.end);
      this.isDerived = false;
      look(cell);
      if (!tracksChanges || typeof cell !== "string") return;
      if (this.isDerived || this.matcher.findInKey(this.key.bytes, 0, this.end)) {
        this.values.add(family.fold(family.spellingOf(cell)), CHANGED_KEY);
      }
    };
  }

  /** A key that stays must not meet its twin among the keys that change. */
  private reserveLookalikes(family: Family, cell: string | Uint8Array): void {
    if (family.limit < HANDLE_LENGTH) {
      this.values.add(typeof cell === "string" ? family.fold(family.spellingOf(cell)) : cell);
      return;
    }
    const { bytes } = this.key;
    for (let at = 0; at + HANDLE_LENGTH <= this.end;) {
      const end = endOfRun(WORD_BYTES, bytes, at, this.end);
      if (end - at === HANDLE_LENGTH && HEX_BYTES[bytes[at]!] === 0) {
        const word = bytes.toString("latin1", at, end).toLowerCase();
        if (HANDLE_PATTERN.test(word)) this.values.add(word);
      }
      at = end + 1;
    }
  }

  private findPercentEncoded(): void {
    if (includesByte(this.key.bytes, 0, this.end, PERCENT)) this.findInPercentDecoded(false);
    if (includesByte(this.key.bytes, 0, this.end, PLUS)) this.findInPercentDecoded(true);
  }

  private findInPercentDecoded(plusIsSpace: boolean): void {
    const { matcher } = this;
    const { bytes } = this.decoded;
    const places = decodePercent(this.key.bytes, this.end, bytes, plusIsSpace);
    const end = places.length - 1;
    let found = matcher.findSubstring(bytes, 0, end);
    for (; found; found = matcher.nextSubstring(bytes, matcher.end, end)) {
      this.markDerived(places[matcher.start]!, places[matcher.end]!);
    }
    found = matcher.findSegment(bytes, 0, end);
    for (; found; found = matcher.findSegment(bytes, 0, end, matcher.end)) {
      this.markDerived(places[matcher.start]!, places[matcher.end]!);
    }
  }

  /** A run may begin with a prefix in the same alphabet, so each of `alignments` is tried. */
  private findInRuns(alphabet: Uint8Array, decode: Decoder, alignments: number): void {
    const { bytes } = this.key;
    for (let start = 0; start < this.end;) {
      const end = endOfRun(alphabet, bytes, start, this.end);
      if (this.runHoldsSecret(start, end, decode, alignments)) {
        this.markDerived(start, endOfRun(PADDING_BYTES, bytes, end, this.end));
      }
      start = end + 1;
    }
  }

  private runHoldsSecret(start: number, end: number, decode: Decoder, alignments: number): boolean {
    const { bytes } = this.key;
    for (let skip = 0; skip < alignments && end - start - skip > SUBSTRING_LENGTH; skip++) {
      const length = decode(bytes, start + skip, end, this.decoded.bytes);
      if (this.matcher.findSubstring(this.decoded.bytes, 0, length)) return true;
    }
    if (!this.matcher.hasSegments) return false;
    for (let at = start; at < end;) {
      const wordEnd = endOfRun(WORD_BYTES, bytes, at, end);
      if (this.isShortSecret(at, wordEnd, decode)) return true;
      if (wordEnd < end && this.isShortSecret(at, end, decode)) return true;
      at = wordEnd + 1;
    }
    return false;
  }

  private isShortSecret(start: number, end: number, decode: Decoder): boolean {
    if (end - start <= SHORTEST_DECODED_VALUE || end - start > LONGEST_DECODED_TEXT) return false;
    const { bytes } = this.decoded;
    const { dictionary } = this.values;
    const length = decode(this.key.bytes, start, end, bytes);
    if (length < SHORTEST_DECODED_VALUE) return false;
    if (dictionary.has(dictionary.find(bytes, 0, length), SECRET)) return true;
    const isText =
      length >= SHORTEST_DECODED_TEXT && endOfRun(PRINTABLE_BYTES, bytes, 0, length) === length;
    return isText && this.matcher.findSegment(bytes, 0, length);
  }

  /** Puts each candidate at the start of `decoded`, and asks `isDigest` about it. */
  private findDigests(isBinary: boolean, isDigest: (algorithm: Algorithm) => boolean): void {
    const { bytes } = this.key;
    const raw = isBinary && ALGORITHMS.find((name) => DIGEST_BYTES[name] === this.end);
    if (raw) {
      this.decoded.load(bytes.subarray(0, this.end));
      if (isDigest(raw)) this.markDerived(0, this.end);
    }
    for (let start = 0; start + MD5_HEX_LENGTH <= this.end;) {
      const end = endOfRun(HEX_BYTES, bytes, start, this.end);
      if (end - start >= MD5_HEX_LENGTH) this.findDigestsInRun(start, end, isDigest);
      start = end + 1;
    }
  }

  private findDigestsInRun(
    start: number,
    end: number,
    isDigest: (algorithm: Algorithm) => boolean,
  ): void {
    // A run of no digest's length may be one with a prefix or suffix that happens to be hex.
    const exact = ALGORITHMS.filter((name) => 2 * DIGEST_BYTES[name] === end - start);
    for (const algorithm of exact.length > 0 ? exact : ALGORITHMS) {
      const length = 2 * DIGEST_BYTES[algorithm];
      for (let at = start; at + length <= end; at++) {
        decodeHex(this.key.bytes, at, at + MD5_HEX_LENGTH / 2, this.decoded.bytes);
        if (isDigest(algorithm)) this.markDerived(at, at + length);
      }
    }
  }

  private markDerived(start: number, end: number): void {
    const { bytes } = this.key;
    const isWord = (at: number): boolean =>
      at >= 0 && at < this.end && WORD_BYTES[bytes[at]!] === 1;
    // A short part is only ever found between delimiters; without them, the whole key goes.
    const goesWhole = end - start < SUBSTRING_LENGTH && (isWord(start - 1) || isWord(end));
    const part = goesWhole ? bytes.subarray(0, this.end) : bytes.subarray(start, end);
    // A short value that stands in the key as it is must not be promoted by its length in bytes.
    const { dictionary } = this.values;
    if (!dictionary.has(this.values.find(part), SECRET)) this.values.addSecret(part);
    this.isDerived = true;
  }
}
