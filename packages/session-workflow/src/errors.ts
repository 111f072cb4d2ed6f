import {
  type Diagnostic,
  HoldfastError,
  isHoldfastError,
  messageOf,
  type Registry,
} from "@holdfast/registry-core";
import { isStoreOutage } from "@holdfast/registry-core/store-retry";

const OUTAGE_REPORT_MS = 60_000;

export function invalidRequest(field: string, problem: string, remedy?: string): HoldfastError {
  return new HoldfastError("INVALID_REQUEST", problem, { field, remedy });
}

export function unknownSession(key: string): HoldfastError {
  return invalidRequest(
    "key",
    `There is no session "${key}".`,
    "Create it with sessions.patch or chat.send.",
  );
}

export function cleanupFailure(what: string, error: unknown): Diagnostic {
  const code = isHoldfastError(error, "TIMEOUT") ? "CLEANUP_TIMEOUT" : "CLEANUP_FAILED";
  return { level: "warn", code, message: `${what} failed: ${messageOf(error)}` };
}

/** For work that has no caller left to tell. */
export function logFailure({ logger }: Registry, what: string): (error: unknown) => void {
  return (error) => logger.warn(`${what} failed: ${messageOf(error)}`);
}

/** For a loop: reports every failure, except that it reports an outage once in a while. */
export function quietInOutage(
  { clock }: Registry,
  report: (error: unknown) => void,
): (error: unknown) => void {
  let reportedAt = -Infinity;
  return (error) => {
    if (isStoreOutage(error)) {
      if (clock.elapsed() - reportedAt < OUTAGE_REPORT_MS) return;
      reportedAt = clock.elapsed();
    }
    report(error);
  };
}
