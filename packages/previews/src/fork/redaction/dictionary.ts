import { hash as digestOf, randomInt } from "node:crypto";
import { scramble } from "../fingerprint.js";
import { withRoomFor } from "./bytes.js";

export const ABSENT = -1;

/** Of a value longer than this only the head and the digests are kept. */
export const LONGEST_KEPT = 256;
export const HEAD_BYTES = 64;

export const DIGEST_BYTES = { sha256: 32, sha1: 20, md5: 16 } as const;
export type Algorithm = keyof typeof DIGEST_BYTES;
export const ALGORITHMS = Object.keys(DIGEST_BYTES) as Algorithm[];
const DIGEST_AT = { sha256: HEAD_BYTES, sha1: HEAD_BYTES + 32, md5: HEAD_BYTES + 52 };

const PAGE_BITS = 20;
const PAGE_BYTES = 2 ** PAGE_BITS;
const FULLEST = 0.7;

/**
 * Numbers distinct byte strings from 0 up, and keeps eight flags for each. It lives in typed
 * arrays, at about 25 bytes a value besides the value itself, and compares contents, not hashes.
 */
export class Dictionary {
  /** Of the polynomial hash. Random, so that no data is slow every time. */
  readonly base: number = (randomInt(2 ** 28) << 3) | 3;
  size = 0;

  private slots = new Int32Array(1024);
  private hashes = new Int32Array(256);
  private lengths = new Uint32Array(256);
  private addresses = new Uint32Array(256);
  private flags = new Uint8Array(256);
  private readonly pages: Buffer[] = [];
  private used = PAGE_BYTES;

  hash(bytes: Buffer, start: number, end: number): number {
    const base = this.base;
    let hash = 0;
    for (let at = start; at < end; at++) hash = (Math.imul(hash, base) + bytes[at]! + 1) | 0;
    return hash;
  }

  find(
    bytes: Buffer,
    start: number,
    end: number,
    hash: number = this.hash(bytes, start, end),
  ): number {
    return this.slots[this.slotOf(bytes, start, end, hash)]! - 1;
  }

  /** The value's id, whether it is new or not. `flags` join those that it has. */
  add(bytes: Buffer, start: number, end: number, flags: number): number {
    const hash = this.hash(bytes, start, end);
    const slot = this.slotOf(bytes, start, end, hash);
    let id = this.slots[slot]! - 1;
    if (id === ABSENT) {
      id = this.append(bytes, start, end, hash);
      this.slots[slot] = id + 1;
      if (this.size > FULLEST * this.slots.length) this.spread();
    }
    this.flags[id]! |= flags;
    return id;
  }

  /** Whether `id`, which may be `ABSENT`, has any of `flags`. */
  has(id: number, flags: number): boolean {
    return id !== ABSENT && (this.flags[id]! & flags) !== 0;
  }

  lengthOf(id: number): number {
    return this.lengths[id]!;
  }

  /** The hash of a value's bytes from `from` up to `to`, continuing `hash`; within its head. */
  extendHash(id: number, hash: number, from: number, to: number): number {
    const page = this.pageOf(id);
    const start = this.startOf(id);
    for (let at = start + from; at < start + to; at++) {
      hash = (Math.imul(hash, this.base) + page[at]! + 1) | 0;
    }
    return hash;
  }

  /** One character per byte. */
  digest(id: number, algorithm: Algorithm): string {
    const start = this.startOf(id);
    const length = this.lengths[id]!;
    if (length <= LONGEST_KEPT) {
      return digestOf(algorithm, this.pageOf(id).subarray(start, start + length), "binary");
    }
    const at = start + DIGEST_AT[algorithm];
    return this.pageOf(id).toString("latin1", at, at + DIGEST_BYTES[algorithm]);
  }

  /** Where the value, or its head, is kept. */
  pageOf(id: number): Buffer {
    return this.pages[this.addresses[id]! >>> PAGE_BITS]!;
  }

  startOf(id: number): number {
    return this.addresses[id]! & (PAGE_BYTES - 1);
  }

  private slotOf(bytes: Buffer, start: number, end: number, hash: number): number {
    const mask = this.slots.length - 1;
    for (let slot = scramble(hash) & mask; ; slot = (slot + 1) & mask) {
      const id = this.slots[slot]! - 1;
      if (id === ABSENT) return slot;
      if (this.hashes[id] === hash && this.equals(id, bytes, start, end)) return slot;
    }
  }

  private equals(id: number, bytes: Buffer, start: number, end: number): boolean {
    if (this.lengths[id] !== end - start) return false;
    if (end - start > LONGEST_KEPT) {
      return this.digest(id, "sha256") === digestOf("sha256", bytes.subarray(start, end), "binary");
    }
    const page = this.pageOf(id);
    const shift = this.startOf(id) - start;
    for (let at = start; at < end; at++) if (bytes[at] !== page[at + shift]) return false;
    return true;
  }

  private append(bytes: Buffer, start: number, end: number, hash: number): number {
    const id = this.size++;
    if (id === this.hashes.length) {
      this.hashes = withRoomFor(this.hashes, id);
      this.lengths = withRoomFor(this.lengths, id);
      this.addresses = withRoomFor(this.addresses, id);
      this.flags = withRoomFor(this.flags, id);
    }
    if (this.used + LONGEST_KEPT >= PAGE_BYTES) {
      this.pages.push(Buffer.alloc(PAGE_BYTES));
      this.used = 0;
    }
    this.hashes[id] = hash;
    this.lengths[id] = end - start;
    this.addresses[id] = (this.pages.length - 1) * PAGE_BYTES + this.used;

    const page = this.pageOf(id);
    const isLong = end - start > LONGEST_KEPT;
    const keptEnd = isLong ? start + HEAD_BYTES : end;
    let used = this.used;
    for (let at = start; at < keptEnd; at++) page[used++] = bytes[at]!;
    if (isLong) {
      for (const algorithm of ALGORITHMS) {
        const digest = digestOf(algorithm, bytes.subarray(start, end), "binary");
        used += page.write(digest, used, "latin1");
      }
    }
    this.used = used;
    return id;
  }

  private spread(): void {
    const slots = new Int32Array(2 * this.slots.length);
    const mask = slots.length - 1;
    for (let id = 0; id < this.size; id++) {
      let slot = scramble(this.hashes[id]!) & mask;
      while (slots[slot] !== 0) slot = (slot + 1) & mask;
      slots[slot] = id + 1;
    }
    this.slots = slots;
  }
}
