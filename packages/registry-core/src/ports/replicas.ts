import type { MaybePromise } from "../async.js";
import type { Json } from "../json.js";
import type { Unsubscribe } from "../listeners.js";
import { definePort, type Port } from "./port.js";

export type ReplicaReply =
  | { readonly from: string; readonly ok: true; readonly value: Json }
  | { readonly from: string; readonly ok: false; readonly code: string; readonly message: string };

/**
 * The other hosts on the same store. A host that serves alone has no such port. Messages are for
 * what lives in a process's memory: whatever must outlast a crash belongs in the store.
 */
export interface Replicas {
  /** This host's, and new at each start. */
  readonly id: string;
  /** The ids of the other hosts that may be alive. */
  others(): Promise<string[]>;
  /** Hears of a host that has closed or died, after its last message. */
  onLeave(listener: (id: string) => void): Unsubscribe;
  /**
   * Never throws or waits. Each other host hears once, in this host's order, if it is listening.
   * A long outage of the store loses messages.
   */
  publish(topic: string, message: Json): void;
  /** Hears what other hosts publish, and never this one. */
  subscribe(topic: string, listener: (message: Json, from: string) => void): Unsubscribe;
  /**
   * Asks every other host, or the one in `to`, and waits for each. One that does not answer in
   * time has the code `REPLICA_SILENT`, and may still act on the question. It rejects, retryably,
   * while the store is down.
   */
  ask(
    topic: string,
    question: Json,
    options?: { to?: string | undefined; timeoutMs?: number | undefined },
  ): Promise<ReplicaReply[]>;
  /** A topic has one handler. What it throws is the asker's `code` and `message`. */
  answer(topic: string, handler: (question: Json, from: string) => MaybePromise<Json>): Unsubscribe;
}

export const replicasPort: Port<Replicas> = definePort("replicas");
