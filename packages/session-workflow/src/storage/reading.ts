import type { Store } from "@holdfast/registry-core";

export async function read<T>(store: Store, key: string): Promise<T | undefined> {
  return (await store.get(key))?.value as T | undefined;
}
