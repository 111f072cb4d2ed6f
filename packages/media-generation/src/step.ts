import type { CallOptions, Hold, MaybePromise, Registry, Selection } from "@holdfast/registry-core";

/** A step is admitted with its operation, so it selects nothing and is never refused as retired. */
export function nothing(): Selection {
  return { generations: [] };
}

/**
 * Runs one step of an operation, with a deadline and a signal of its own. A timeout or a
 * cancellation answers at once; `hold`, which the step takes over, lasts until the work settles.
 */
export async function runStep<T>(
  registry: Registry,
  hold: Hold,
  options: Pick<CallOptions, "label" | "publicLabel" | "signal" | "timeoutMs">,
  work: (signal: AbortSignal) => MaybePromise<T>,
): Promise<T> {
  try {
    return await registry.run(nothing, { ...options, caller: hold }, (_nothing, { signal }) => {
      const running = (async () => work(signal))();
      hold.track(running);
      return running;
    });
  } finally {
    // Work that nobody waits for must not block a handover.
    hold.moveToBackground();
    void hold.release();
  }
}
