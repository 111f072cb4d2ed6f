import { type Clock, HoldfastError } from "@holdfast/registry-core";
import { letJobsRun } from "./let-jobs-run.js";

export interface ManualClock extends Clock {
  /** Moves time on, firing the timers that fall due and letting what they start run. */
  advance(ms: number): Promise<void>;
  timerCount(): number;
}

/** A clock that stands still until it is moved. `settle` is awaited before and after each timer. */
export function manualClock(
  epoch: number = Date.UTC(2026, 0, 1),
  settle: () => Promise<unknown> = letJobsRun,
): ManualClock {
  const timers = new Set<{ due: number; callback: () => void }>();
  let elapsed = 0;

  return {
    now: () => epoch + elapsed,
    elapsed: () => elapsed,
    timerCount: () => timers.size,
    after(ms, callback) {
      const timer = { due: elapsed + Math.max(ms, 0), callback };
      timers.add(timer);
      return () => void timers.delete(timer);
    },
    async advance(ms) {
      if (!Number.isFinite(ms) || ms < 0) {
        throw new HoldfastError("INVALID_OPTION", `The clock cannot advance by ${ms}.`, {
          remedy: "Give a number of milliseconds, 0 or more.",
        });
      }
      const end = elapsed + ms;
      for (;;) {
        await settle();
        const [first] = [...timers].sort((a, b) => a.due - b.due);
        if (!first || first.due > end) break;
        timers.delete(first);
        elapsed = Math.max(elapsed, first.due);
        first.callback();
      }
      // Another advance may have gone further meanwhile.
      elapsed = Math.max(elapsed, end);
    },
  };
}
