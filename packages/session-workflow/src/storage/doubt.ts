import { isHoldfastError } from "@holdfast/registry-core";
import { isStoreOutage, outlastOutage, type Patience } from "@holdfast/registry-core/store-retry";
import { LIMITS } from "../limits.js";

/**
 * Repeats `attempt` for a while after a commit rejected with `failure`. A caller that was told at
 * once would ask again, and could double the change.
 */
export async function outlastDoubt<T>(
  patience: Omit<Patience, "forMs">,
  failure: unknown,
  attempt: () => Promise<T>,
): Promise<T> {
  let reported = failure;
  return outlastOutage({ ...patience, forMs: LIMITS.doubtMs }, () =>
    attempt().catch((error: unknown) => {
      // A later refusal would tell the caller that nothing was stored.
      if (!isStoreOutage(error) || !isOutcomeUnknown(reported)) reported = error;
      throw reported;
    }),
  );
}

function isOutcomeUnknown(error: unknown): boolean {
  return isHoldfastError(error) && error.details?.outcome === "unknown";
}
