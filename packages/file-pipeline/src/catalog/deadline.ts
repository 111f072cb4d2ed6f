import { type Clock, HoldfastError } from "@holdfast/registry-core";

const BACKGROUND_MS = 120_000;

/** Gives background work one signal for all its calls, which aborts after 120 s. */
export async function withDeadline<R>(
  clock: Clock,
  outer: AbortSignal,
  work: (signal: AbortSignal) => Promise<R>,
): Promise<R> {
  const deadline = new AbortController();
  const cancel = clock.after(BACKGROUND_MS, () => {
    const problem = `The work took longer than ${BACKGROUND_MS / 1000} s.`;
    deadline.abort(new HoldfastError("TIMEOUT", problem, { retryable: true }));
  });
  try {
    return await work(AbortSignal.any([outer, deadline.signal]));
  } finally {
    cancel();
  }
}
