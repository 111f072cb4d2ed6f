import { setImmediate } from "node:timers/promises";

const IDS_PER_TURN = 8192;

/** Visits 0 to `count - 1`, and lets the host answer calls in between. */
export async function forEachId(
  count: number,
  signal: AbortSignal | undefined,
  visit: (id: number) => void,
): Promise<void> {
  for (let first = 0; first < count; first += IDS_PER_TURN) {
    if (first > 0) await setImmediate();
    signal?.throwIfAborted();
    const end = Math.min(count, first + IDS_PER_TURN);
    for (let id = first; id < end; id++) visit(id);
  }
}
