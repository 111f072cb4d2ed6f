import { HoldfastError, isHoldfastError, type Secrets } from "@holdfast/registry-core";
import { safeError } from "../failures.js";
import type { ImagesDescriptionRequest } from "../types/understanding.js";

export const LABEL = "image description";

/** Words a step's failure for the caller: its own abort reason, the phase that ran out, or the fault. */
export async function inPhase<T>(
  phase: "setup" | "request",
  { signal, timeoutMs, provider, model }: ImagesDescriptionRequest,
  secrets: Secrets,
  step: Promise<T>,
): Promise<T> {
  try {
    return await step;
  } catch (error) {
    signal?.throwIfAborted();
    const isOurs = isHoldfastError(error, "TIMEOUT") && error.problem.startsWith(LABEL);
    if (!isOurs) throw safeError(error, secrets);
    const problem = `${LABEL} ${phase} timed out after ${timeoutMs}ms (${provider}/${model}).`;
    throw new HoldfastError("TIMEOUT", problem, { details: { timeoutMs } });
  }
}

export function labelOf({ provider, model }: ImagesDescriptionRequest): string {
  return `${LABEL} by ${provider}/${model}`;
}
