import { messageOf } from "@holdfast/registry-core";
import type { Findings } from "../findings.js";
import type { Place } from "../protocol.js";

/** Far above what closing takes on a busy machine, and below the host's own limits. */
export const SLOW_MS = 2000;

export interface DisposerWatch {
  readonly findings: Findings;
  /** Where the disposer was registered. */
  readonly place: Place | undefined;
  locate(error: unknown): Place | undefined;
  onSlow(): void;
}

/** Runs a disposer, and reports it if it is slow or fails. */
export async function runDisposer(dispose: () => unknown, watch: DisposerWatch): Promise<void> {
  try {
    await runTimed("This disposer", dispose, watch);
  } catch (error) {
    const message = `A disposer failed: ${messageOf(error)}`;
    const remedy = "Handle the error, so that the rest of the disposer runs.";
    const place = watch.locate(error) ?? watch.place;
    watch.findings.addFailure({ code: "DISPOSAL_FAILED", message, remedy }, place);
  }
}

/** The same service, whose `stop` is reported if it is slow. The host reports one that fails. */
export function withTimedStop(service: unknown, watch: DisposerWatch): unknown {
  const { id, start, stop } = Object(service) as Record<string, unknown>;
  if (typeof start !== "function" || typeof stop !== "function") return service;
  // Bound, since a class's private fields are on the service itself.
  return Object.create(service as object, {
    id: { value: id },
    start: { value: start.bind(service) },
    stop: {
      value: (...args: unknown[]) =>
        runTimed("This service's stop", () => stop.apply(service, args), watch),
    },
  });
}

/** Reports slow work even if it never ends. */
async function runTimed(what: string, work: () => unknown, watch: DisposerWatch): Promise<void> {
  const { findings, place } = watch;
  const reportSlow = (): void => {
    const message = `${what} takes more than ${SLOW_MS / 1000} s, which delays every shutdown.`;
    const remedy = "Abort what it waits for, and make sure that its promise settles.";
    findings.add("error", { code: "SLOW_DISPOSER", message, remedy }, place);
    watch.onSlow();
  };
  const start = performance.now();
  const timer = setTimeout(reportSlow, SLOW_MS);
  try {
    await work();
  } finally {
    clearTimeout(timer);
    // One that blocks the process gives the timer no turn.
    if (performance.now() - start > SLOW_MS) reportSlow();
  }
}
