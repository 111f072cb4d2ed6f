import { jobsPort, type Registry, storePort, type StoreWrite } from "@holdfast/registry-core";
import type { PreviewSettings } from "../config.js";
import { logKeyOf, logWrite } from "./event-log.js";
import type { Payload } from "./payload.js";
import { planFor } from "./plan.js";
import type { EventOutcome, PullRequestEvent } from "./types.js";
import { EVENT_QUEUE } from "./worker.js";

/** GitHub redelivers for three days. A body is remembered for good, as its signature never lapses. */
const ID_KEPT_MS = 30 * 24 * 3_600_000;

export type EventJob = { event: PullRequestEvent; logKey: string };

/** Queues an event in the same commit that marks it as seen, so that one host takes it, once. */
export async function acceptEvent(
  registry: Registry,
  settings: PreviewSettings,
  deliveryId: string,
  { digest, fields }: Payload,
): Promise<EventOutcome> {
  const store = registry.port(storePort);
  const now = await store.now();
  const event = { deliveryId, ...fields, receivedAt: new Date(now).toISOString() };
  const plan = planFor(event, settings);
  const logKey = logKeyOf(plan.workspace, event.receivedAt, digest);

  const marks: StoreWrite[] = [{ type: "put", key: `previews/github/bodies/${digest}`, value: 1 }];
  if (deliveryId !== "") {
    const key = `previews/github/deliveries/${deliveryId}`;
    marks.push({ type: "put", key, value: 1, expiresAt: now + ID_KEPT_MS });
  }
  const outcome: EventOutcome =
    plan.kind === "ignore"
      ? { state: "ignored", message: plan.reason }
      : { state: "queued", message: "Waiting for its turn." };
  const writes = [logWrite(logKey, { ...event, ...outcome }, now)];
  // An ignored event is not marked, so that it can be redelivered once the config allows it.
  if (plan.kind !== "ignore") {
    const payload: EventJob = { event, logKey };
    const job = { id: digest, payload, runAt: now };
    writes.push(...marks, ...registry.port(jobsPort).writesFor(EVENT_QUEUE, job));
  }

  const unseen = marks.map(({ key }) => ({ key, version: null }));
  const { ok } = await store.commit(unseen, writes);
  return ok ? outcome : { state: "ignored", message: "This delivery was accepted before." };
}
