import type { Clock, Store } from "@holdfast/registry-core";

/** What every part of one replica works with. */
export interface Surroundings {
  readonly id: string;
  readonly store: Store;
  readonly clock: Clock;
  readonly warn: (message: string) => void;
}

export const MEMBERS = "replicas/members/";
export const MAIL = "replicas/mail/";

/** How long a message waits: for the store to come back, and then to be read. */
export const MAIL_TTL_MS = 60_000;
export const RETRY_MS = 250;

/** A record of mail. Letters are kept as text, so that none can exceed the store's nesting. */
export type Batch = { to: string[]; letters: string[] };

/** Padded, so that a sender's batches are listed in their order. */
export function mailKey(sender: string, number: number): string {
  return `${MAIL}${sender}/${String(number).padStart(16, "0")}`;
}
