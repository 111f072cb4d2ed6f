import {
  deferred,
  HoldfastError,
  isHoldfastError,
  type Json,
  type MaybePromise,
  messageOf,
  type ReplicaReply,
  type Unsubscribe,
} from "@holdfast/registry-core";
import type { Outbox } from "./outbox.js";
import type { Surroundings } from "./surroundings.js";

type Handler = (question: Json, from: string) => MaybePromise<Json>;

export interface Question {
  kind: "question";
  to: readonly string[];
  number: number;
  topic: string;
  body: Json;
}

export interface Answer {
  kind: "answer";
  to: readonly string[];
  number: number;
  reply: ReplicaReply;
}

/** Questions that this replica waits on, and its handlers for the others'. */
export class Questions {
  readonly #around: Surroundings;
  readonly #outbox: Outbox;
  readonly #handlers = new Map<string, Handler>();
  /** For each open question, what takes the reply of each replica that was asked. */
  readonly #open = new Map<number, Map<string, (reply: ReplicaReply) => void>>();
  #asked = 0;

  constructor(around: Surroundings, outbox: Outbox) {
    this.#around = around;
    this.#outbox = outbox;
  }

  handle(topic: string, handler: Handler): Unsubscribe {
    if (this.#handlers.has(topic)) {
      throw new HoldfastError("REPLICA_TOPIC_TAKEN", `The topic "${topic}" already has a handler.`);
    }
    this.#handlers.set(topic, handler);
    return () => {
      if (this.#handlers.get(topic) === handler) this.#handlers.delete(topic);
    };
  }

  async ask(
    to: readonly string[],
    topic: string,
    body: Json,
    timeoutMs: number,
  ): Promise<ReplicaReply[]> {
    if (to.length === 0) return [];
    const number = ++this.#asked;
    const takers = new Map<string, (reply: ReplicaReply) => void>();
    const replies = to.map((id) => new Promise<ReplicaReply>((take) => void takers.set(id, take)));
    const unsent = deferred<never>();
    this.#open.set(number, takers);
    const cancelTimer = this.#around.clock.after(timeoutMs, () => {
      for (const [id, take] of takers) take(silent(id));
    });
    try {
      const question: Question = { kind: "question", to, number, topic, body };
      this.#outbox.post(question, { to, onFailure: unsent.reject });
      return await Promise.race([Promise.all(replies), unsent.promise]);
    } finally {
      cancelTimer();
      this.#open.delete(number);
    }
  }

  async answer({ number, topic, body }: Question, asker: string): Promise<void> {
    const from = this.#around.id;
    const to = [asker];
    const send = (reply: ReplicaReply): void => {
      this.#outbox.post({ kind: "answer", to, number, reply } satisfies Answer, { to });
    };
    try {
      const handler = this.#handlers.get(topic);
      if (!handler) {
        throw new HoldfastError(
          "REPLICA_NO_HANDLER",
          `Replica ${from} does not answer "${topic}".`,
        );
      }
      send({ from, ok: true, value: (await handler(body, asker)) ?? null });
    } catch (error) {
      const code = isHoldfastError(error) ? error.code : "REPLICA_FAILED";
      send({ from, ok: false, code, message: messageOf(error) });
    }
  }

  take({ number, reply }: Answer): void {
    this.#open.get(number)?.get(reply.from)?.(reply);
  }

  /** Stops waiting for one replica, or for all. */
  giveUp(only?: string): void {
    for (const takers of this.#open.values()) {
      for (const [id, take] of takers) if (only === undefined || id === only) take(silent(id));
    }
  }
}

export function silent(from: string): ReplicaReply {
  return { from, ok: false, code: "REPLICA_SILENT", message: `Replica ${from} did not answer.` };
}
