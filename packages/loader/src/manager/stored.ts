import type { Store, StoredRecord } from "@holdfast/registry-core";
import { isStoreOutage } from "@holdfast/registry-core/store-retry";
import { readAll } from "@holdfast/registry-core/store-scan";

/** Every record under `prefix`, by the plugin id that follows it. */
export async function recordsById(store: Store, prefix: string): Promise<[string, StoredRecord][]> {
  const records = await readAll(store, { prefix });
  return records.map((record) => [record.key.slice(prefix.length), record]);
}

/** For the `catch` of tidying up, which the next load repeats: an outage must fail no reload. */
export function putOffInOutage(error: unknown): void {
  if (!isStoreOutage(error)) throw error;
}
