import { definePort, type Port } from "./port.js";

export interface StoredFile {
  readonly key: string;
  readonly size: number;
  /** Milliseconds since the epoch. */
  readonly writtenAt: number;
}

/** Byte offsets: `start` is inclusive and `end` exclusive. */
export interface ByteRange {
  start?: number;
  end?: number;
}

/** File contents, streamed. What is known about a file belongs in the store. */
export interface Files {
  /** The file appears whole and durable, or not at all. */
  write(key: string, content: Uint8Array | AsyncIterable<Uint8Array>): Promise<StoredFile>;
  read(key: string, range?: ByteRange): Promise<AsyncIterable<Uint8Array> | undefined>;
  stat(key: string): Promise<StoredFile | undefined>;
  list(prefix: string): AsyncIterable<StoredFile>;
  /** Whether there was such a file. */
  delete(key: string): Promise<boolean>;
}

export const filesPort: Port<Files> = definePort("files");

export interface NewUpload {
  /** Tells a repeat of one write from another file with the same key. */
  readonly writer: string;
  readonly content: AsyncIterable<Uint8Array>;
  readonly signal?: AbortSignal | undefined;
}

/** Where every replica finds the bytes of uploads. A key is a path with no `.` or empty part. */
export interface Uploads extends Files {
  /** Never overwrites: gives `false` if another writer has the key. */
  create(key: string, upload: NewUpload): Promise<boolean>;
  /** The order is the storage's own. `after` is a key from an earlier listing. */
  list(prefix: string, after?: string): AsyncIterable<StoredFile>;
}
