import { setImmediate as nextTurn } from "node:timers/promises";
import type { Clock } from "@holdfast/registry-core";

export interface ManualClock extends Clock {
  /** Moves time on, firing the timers that fall due and letting what they start run. */
  advance(ms: number): Promise<void>;
  timerCount(): number;
}

export function manualClock(epoch = Date.UTC(2026, 0, 1)): ManualClock {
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
      const end = elapsed + ms;
      for (;;) {
        await nextTurn();
        const [first] = [...timers].sort((a, b) => a.due - b.due);
        if (!first || first.due > end) break;
        timers.delete(first);
        elapsed = first.due;
        first.callback();
      }
      elapsed = end;
    },
  };
}
