/** A record as a database holds it. */
export interface RawRecord {
  readonly key: string;
  /** The value as JSON text. */
  readonly json: string;
  readonly version: number;
  readonly expiresAt?: number | undefined;
}

/** Takes all of a store's records out, or puts them all in. */
export interface StoreTransfer {
  /** The live records as they were at the first read, in key order. Writers do not wait for it. */
  snapshot(): AsyncIterable<RawRecord>;
  /**
   * Makes these the store's only records, with their versions and expiry, and gives later commits
   * higher versions. If `records` throws or the process dies, the store stays as it was.
   */
  replace(records: AsyncIterable<RawRecord>): Promise<void>;
  close(): Promise<void>;
}
