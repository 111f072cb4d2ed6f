import { HoldfastError, messageOf, type Registry } from "@holdfast/registry-core";
import { isStoreOutage } from "@holdfast/registry-core/store-retry";
import { TASK_LIMITS } from "./limits.js";

/** An error's text as it may be stored and shown. */
export function safeMessage({ secrets }: Registry, error: unknown): string {
  return secrets.redact(messageOf(error)).slice(0, TASK_LIMITS.errorLength);
}

/** Leaves out an outage, which the store reports once, and which is waited out. */
export function logFailure({ logger }: Registry, doing: string): (error: unknown) => void {
  return (error) => {
    if (!isStoreOutage(error)) logger.error(`${doing} failed: ${messageOf(error)}`);
  };
}

export function invalidRequest(field: string, problem: string, remedy?: string): HoldfastError {
  return new HoldfastError("INVALID_REQUEST", problem, { field, remedy });
}
