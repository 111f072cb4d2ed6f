import { type Clock, definePort, type MaybePromise, type Port } from "@holdfast/registry-core";

/** Wakes the schedule. The store decides what fires, so an extra or repeated wake is harmless. */
export interface ScheduleTimer {
  start(wake: () => Promise<void>): MaybePromise<void>;
  /** Asks for a wake at this epoch time. It may replace the one asked for before. */
  wakeAt(atMs: number): MaybePromise<void>;
  stop(): MaybePromise<void>;
}

/** Optional: without it the schedule uses the jobs port, or else the registry's clock. */
export const scheduleTimerPort: Port<ScheduleTimer> = definePort("schedule-timer");

export function clockTimer(clock: Clock): ScheduleTimer {
  let onWake: (() => Promise<void>) | undefined;
  let cancel: (() => void) | undefined;
  return {
    start(wake) {
      onWake = wake;
    },
    wakeAt(atMs) {
      cancel?.();
      cancel = clock.after(atMs - clock.now(), () => void onWake?.());
    },
    stop: () => cancel?.(),
  };
}
