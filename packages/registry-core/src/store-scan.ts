import { setImmediate as nextTurn } from "node:timers/promises";
import type { PageRequest, Store, StoredRecord } from "./ports/store.js";

const PAGE_SIZE = 200;

/** `limit` is the size of a page, and bounds no total. */
export type ScanRange = Partial<Omit<PageRequest, "cursor">>;

/** A range, one page at a time. It is no snapshot: a later page shows later commits. */
export async function* scanPages(
  store: Pick<Store, "list">,
  range: ScanRange = {},
): AsyncGenerator<StoredRecord[]> {
  let cursor: string | undefined;
  do {
    const page = await store.list({ ...range, limit: range.limit ?? PAGE_SIZE, cursor });
    yield page.records;
    cursor = page.cursor;
    // An embedded store answers without yielding, so a long scan would stall other calls.
    if (cursor !== undefined) await nextTurn();
  } while (cursor !== undefined);
}

export async function* scan(
  store: Pick<Store, "list">,
  range?: ScanRange,
): AsyncGenerator<StoredRecord> {
  for await (const records of scanPages(store, range)) yield* records;
}

export async function readAll(
  store: Pick<Store, "list">,
  range?: ScanRange,
): Promise<StoredRecord[]> {
  const all: StoredRecord[] = [];
  for await (const records of scanPages(store, range)) all.push(...records);
  return all;
}
