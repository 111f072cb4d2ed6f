import {
  isHoldfastError,
  type Job,
  messageOf,
  redactJson,
  type Registry,
  storePort,
} from "@holdfast/registry-core";
import type { PreviewsService } from "../types/service.js";
import { logWrite } from "./event-log.js";
import type { EventJob } from "./inbox.js";
import { planFor } from "./plan.js";
import type { EventOutcome, PullRequestEvent } from "./types.js";

// Together, about two hours of trying.
const MOST_ATTEMPTS = 15;
const FIRST_RETRY_MS = 5000;
const LONGEST_RETRY_MS = 15 * 60_000;

const OVERTAKEN: EventOutcome = {
  state: "ignored",
  message: "A later event of this pull request is known.",
};

export async function workOnEvent(
  registry: Registry,
  service: PreviewsService,
  { payload, attempt, signal }: Job,
): Promise<{ retryInMs: number } | undefined> {
  const { event, logKey } = payload as EventJob;
  // Only a crash leads past the last attempt, and this event may be its cause.
  const outcome: EventOutcome =
    attempt > MOST_ATTEMPTS
      ? { state: "failed", message: "The host stopped during the last attempt." }
      : await apply(service, event, signal).catch((error: unknown) => {
          signal.throwIfAborted();
          return redactJson(outcomeOf(error, attempt), registry.secrets) as EventOutcome;
        });

  const store = registry.port(storePort);
  await store.commit([], [logWrite(logKey, { ...event, ...outcome }, await store.now())]);
  const { state, message } = outcome;
  const subject = `GitHub's "${event.action}" event for ${event.repo}#${event.number}`;
  if (state === "failed") registry.logger.error(`${subject} failed: ${message}`);
  if (state !== "retrying") return undefined;
  registry.logger.warn(`${subject} will be tried again: ${message}`);
  return { retryInMs: Math.min(FIRST_RETRY_MS * 2 ** (attempt - 1), LONGEST_RETRY_MS) };
}

async function apply(
  service: PreviewsService,
  event: PullRequestEvent,
  signal: AbortSignal,
): Promise<EventOutcome> {
  // Planned again, since the config may have changed while the event waited.
  const plan = planFor(event, service.settings());
  if (plan.kind === "ignore") return { state: "ignored", message: plan.reason };

  const options = { workspace: plan.workspace, eventAt: Date.parse(event.updatedAt) };
  if (plan.kind === "open") {
    const { created } = await service.open(plan.input, { ...options, signal });
    return { state: "done", message: created ? "Opened a preview." : "Refreshed the deadline." };
  }
  const { reaped, stale, failed } = await service.close(plan.input, options);
  if (stale) return OVERTAKEN;
  if (failed) {
    return { state: "done", message: `Closed the preview. Its fork is left: ${failed.message}` };
  }
  return { state: "done", message: reaped ? "Closed the preview." : "No preview was live." };
}

function outcomeOf(error: unknown, attempt: number): EventOutcome {
  if (isHoldfastError(error, "EVENT_STALE")) return OVERTAKEN;
  if (isHoldfastError(error, "PREVIEW_CLOSED")) {
    return { state: "ignored", message: "The preview was closed while it was being built." };
  }
  const { code, retryable } = isHoldfastError(error) ? error : { code: "FAILED", retryable: true };
  const state = retryable && attempt < MOST_ATTEMPTS ? "retrying" : "failed";
  return { state, code, message: messageOf(error) };
}
