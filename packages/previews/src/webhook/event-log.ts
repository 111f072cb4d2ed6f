// What became of each event, for operators. The work itself does not depend on these records.
import type { Store, StoreWrite } from "@holdfast/registry-core";
import type { WebhookEvent } from "./types.js";

const KEPT_MS = 7 * 24 * 3_600_000;
const MOST_LISTED = 100;

const prefixOf = (workspace: string): string => `previews/github/events/${workspace}/`;

export function logKeyOf(workspace: string, receivedAt: string, digest: string): string {
  return `${prefixOf(workspace)}${receivedAt}/${digest}`;
}

export function logWrite(key: string, event: WebhookEvent, now: number): StoreWrite {
  return { type: "put", key, value: event, expiresAt: now + KEPT_MS };
}

/** The newest first. */
export async function recentEvents(store: Store, workspace: string): Promise<WebhookEvent[]> {
  const page = await store.list({ prefix: prefixOf(workspace), limit: MOST_LISTED, reverse: true });
  return page.records.map(({ value }) => value as WebhookEvent);
}
