import { jobsPort, type Registry, storePort, type StoreWrite } from "@holdfast/registry-core";
import type { PreviewSettings } from "../config.js";
import { logKeyOf, logWrite } from "./event-log.js";
import type { Payload } from "./payload.js";
import { planFor } from "./plan.js";
import type { EventOutcome, PullRequestEvent } from "./types.js";
import { EVENT_QUEUE } from "./worker.js";

/** GitHub redelivers for three days. */
const MARK_KEPT_MS = 30 * 24 * 3_600_000;
const REPEATED: EventOutcome = { state: "ignored", message: "This delivery was accepted before." };

/**
 * A signature never lapses, so a pull request's latest bodies are remembered for good.
 * Its earlier ones need not be: they are late (PV-60).
 */
type LatestBodies = { at: number; digests: string[] };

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

  const outcome: EventOutcome =
    plan.kind === "ignore"
      ? { state: "ignored", message: plan.reason }
      : { state: "queued", message: "Waiting for its turn." };
  const marks = [`previews/github/bodies/${digest}`];
  if (deliveryId !== "") marks.push(`previews/github/deliveries/${deliveryId}`);
  const latestKey = `previews/github/latest/${event.repo.toLowerCase()}#${event.number}`;

  for (;;) {
    const [record, ...marked] = await store.getMany([latestKey, ...marks]);
    const latest = record?.value as LatestBodies | undefined;
    if (marked.some(Boolean) || latest?.digests.includes(digest)) return REPEATED;

    const writes = [logWrite(logKey, { ...event, ...outcome }, now)];
    // An ignored event is not marked, so that it can be redelivered once the config allows it.
    if (plan.kind !== "ignore") {
      const payload: EventJob = { event, logKey };
      const expiresAt = now + MARK_KEPT_MS;
      writes.push(
        ...marks.map((key): StoreWrite => ({ type: "put", key, value: 1, expiresAt })),
        { type: "put", key: latestKey, value: withBody(latest, event, digest) },
        ...registry.port(jobsPort).writesFor(EVENT_QUEUE, { id: digest, payload, runAt: now }),
      );
    }
    const unseen = marks.map((key) => ({ key, version: null }));
    const checks = [...unseen, { key: latestKey, version: record?.version ?? null }];
    if ((await store.commit(checks, writes)).ok) return outcome;
  }
}

function withBody(
  latest: LatestBodies | undefined,
  { updatedAt }: PullRequestEvent,
  digest: string,
): LatestBodies {
  const at = Date.parse(updatedAt);
  if (!latest || at > latest.at) return { at, digests: [digest] };
  return at === latest.at ? { at, digests: [...latest.digests, digest] } : latest;
}
