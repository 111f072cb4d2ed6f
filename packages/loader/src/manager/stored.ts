import type { Store, StoredRecord } from "@holdfast/registry-core";
import { isStoreOutage } from "@holdfast/registry-core/store-retry";

const PAGE_SIZE = 500;

/** Every record under `prefix`, by the plugin id that follows it. */
export async function recordsById(store: Store, prefix: string): Promise<[string, StoredRecord][]> {
  const records: StoredRecord[] = [];
  let cursor: string | undefined;
  do {
    const page = await store.list({ prefix, limit: PAGE_SIZE, cursor });
    records.push(...page.records);
    cursor = page.cursor;
  } while (cursor !== undefined);
  return records.map((record) => [record.key.slice(prefix.length), record]);
}

/** For the `catch` of tidying up, which the next load repeats: an outage must fail no reload. */
export function putOffInOutage(error: unknown): void {
  if (!isStoreOutage(error)) throw error;
}
