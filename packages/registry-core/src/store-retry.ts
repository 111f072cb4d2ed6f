import { deferred } from "./async.js";
import { isHoldfastError } from "./errors.js";
import type { Clock } from "./ports/clock.js";

const FIRST_PAUSE_MS = 100;
const LONGEST_PAUSE_MS = 1000;

export interface Patience {
  clock: Clock;
  /** Counted from the first failure. */
  forMs: number;
  /** Ends the waiting, after one last attempt. */
  signal?: AbortSignal | undefined;
}

/** Whether the store is down, locked or full. A commit that failed so may have been applied. */
export function isStoreOutage(error: unknown): boolean {
  return isHoldfastError(error) && error.retryable && error.code.startsWith("STORE_");
}

/** Repeats `attempt` while it meets an outage, so it must be safe to repeat. */
export async function outlastOutage<T>(patience: Patience, attempt: () => Promise<T>): Promise<T> {
  const { clock, forMs, signal } = patience;
  let deadline: number | undefined;
  for (let pauseMs = FIRST_PAUSE_MS; ; pauseMs = Math.min(2 * pauseMs, LONGEST_PAUSE_MS)) {
    try {
      return await attempt();
    } catch (error) {
      deadline ??= clock.elapsed() + forMs;
      if (!isStoreOutage(error) || signal?.aborted || clock.elapsed() >= deadline) throw error;
    }
    await pause(patience, pauseMs);
  }
}

async function pause({ clock, signal }: Patience, ms: number): Promise<void> {
  const over = deferred();
  const end = (): void => over.resolve();
  const cancel = clock.after(ms, end);
  signal?.addEventListener("abort", end);
  await over.promise;
  cancel();
  signal?.removeEventListener("abort", end);
}
