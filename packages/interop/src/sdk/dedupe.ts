type Key = string | null | undefined;

export interface DedupeCache {
  /** Whether the key was seen lately. It counts as seen from now. */
  check(key: Key, now?: number): boolean;
  peek(key: Key, now?: number): boolean;
  delete(key: Key): void;
  clear(): void;
  size(): number;
}

/** With a `ttlMs` of 0, a key goes only when `maxSize` newer ones have come. */
export function createDedupeCache(limits: { ttlMs: number; maxSize: number }): DedupeCache {
  const { ttlMs, maxSize } = limits;
  /** Oldest first. */
  const seenAt = new Map<Key, number>();

  function peek(key: Key, now = Date.now()): boolean {
    const at = seenAt.get(key);
    return at !== undefined && (ttlMs <= 0 || now - at < ttlMs);
  }

  function check(key: Key, now = Date.now()): boolean {
    if (!key) return false;
    const wasSeen = peek(key, now);
    seenAt.delete(key);
    seenAt.set(key, now);
    for (const oldest of seenAt.keys()) {
      if (seenAt.size <= maxSize && peek(oldest, now)) break;
      seenAt.delete(oldest);
    }
    return wasSeen;
  }

  return {
    check,
    peek,
    delete: (key) => void seenAt.delete(key),
    clear: () => seenAt.clear(),
    size: () => seenAt.size,
  };
}
