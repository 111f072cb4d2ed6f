// An archive is a gzipped tar of, in this order: the manifest, the files as `<shelf>/<key>`, the
// records as JSON lines in numbered parts, and the summary. Later versions must keep reading it.
import { isPlainObject, type Json } from "@holdfast/registry-core";
import { keyProblem, STORE_LIMITS } from "../limits.js";
import type { RawRecord } from "./transfer.js";

export const ARCHIVE_FORMAT = 1;
export const MANIFEST = "holdfast-backup.json";
export const RECORDS = "records/";
export const SUMMARY = "summary.json";

/** A part of the records ends with the first record that takes it past this size. */
export const PART_BYTES: number = 256 * 1024;
/** Of every entry that is read into memory. */
export const LARGEST_TEXT_BYTES: number = 2 * STORE_LIMITS.value.bytes;

export interface Manifest {
  readonly format: number;
  readonly id: string;
  readonly createdAt: string;
  /** What the writer's caller wants its reader to know. */
  readonly origin: Readonly<Record<string, Json>>;
}

export interface Summary {
  readonly records: number;
  /** How many files come before, with the withdrawn ones. */
  readonly copies: number;
  /** The numbers, from 0, of the copies whose file was deleted or changed afterwards. */
  readonly withdrawn: readonly number[];
}

export interface Totals {
  records: number;
  /** By shelf. */
  files: Record<string, { count: number; bytes: number }>;
}

export interface ShelvedFile {
  readonly key: string;
  readonly size: number;
  /** Changes when the file does. */
  readonly writtenAt?: number | undefined;
  readonly mode?: number | undefined;
}

/** A place where a deployment keeps files. */
export interface Shelf {
  list(): AsyncIterable<ShelvedFile>;
  /** Gives `undefined` for a file that has gone. */
  read(key: string): Promise<AsyncIterable<Uint8Array> | undefined>;
  /** Whether a file may be written under this key. */
  accepts(key: string): boolean;
  /** The file appears whole, in the place of any other. */
  write(file: ShelvedFile, content: AsyncIterable<Uint8Array>): Promise<unknown>;
}

/** By a name of lowercase letters. */
export type Shelves = Readonly<Record<string, Shelf>>;

/** Each part is escaped, so that no key reads as `..` or an absolute path to another unpacker. */
export function entryPathOf(shelf: string, key: string): string {
  const escaped = encodeURIComponent(key);
  const isPlain = key.split("/").every((part) => !["", ".", ".."].includes(part));
  return `${shelf}/${isPlain ? escaped.replaceAll("%2F", "/") : escaped.replaceAll(".", "%2E")}`;
}

export function placeOf(path: string): { shelf: string; key: string } {
  const [shelf = "", ...parts] = path.split("/");
  return { shelf, key: decodeURIComponent(parts.join("/")) };
}

export function lineOf({ key, version, expiresAt, json }: RawRecord): string {
  return `${JSON.stringify({ key, version, expiresAt }).slice(0, -1)},"value":${json}}\n`;
}

export function recordIn(line: string): RawRecord {
  const fields: unknown = JSON.parse(line);
  const { key, version, expiresAt, value } = (isPlainObject(fields) ? fields : {}) as {
    key: string;
    version: number;
    expiresAt?: number;
    value?: Json;
  };
  const isRecord =
    !keyProblem(key, STORE_LIMITS.keyBytes) &&
    Number.isSafeInteger(version) &&
    version > 0 &&
    (expiresAt === undefined || Number.isFinite(expiresAt)) &&
    value !== undefined;
  if (!isRecord) throw new Error("one of its records is malformed");
  return { key, version, expiresAt, json: JSON.stringify(value) };
}

export function addFile(totals: Totals, shelf: string, size: number): void {
  const sum = (totals.files[shelf] ??= { count: 0, bytes: 0 });
  sum.count++;
  sum.bytes += size;
}
