import { randomUUID } from "node:crypto";
import {
  type Clock,
  type Json,
  type Log,
  messageOf,
  type Replicas,
  type Store,
  systemClock,
  type Unsubscribe,
} from "@holdfast/registry-core";
import { Inbox } from "./inbox.js";
import { Members } from "./members.js";
import { Outbox } from "./outbox.js";
import { type Answer, type Question, Questions, silent } from "./questions.js";
import { MAIL, MEMBERS, type Surroundings } from "./surroundings.js";

/** A replica that dies changes no key, and a notice can be lost. */
const LOOK_EVERY_MS = 1000;
const ASK_TIMEOUT_MS = 5000;
const GREETING = "replicas.greeting";
const GREETING_TIMEOUT_MS = 2000;

export interface StoreReplicasOptions {
  store: Store;
  clock?: Clock | undefined;
  /** Hears of lost messages, and of a listener that throws. */
  log?: Log | undefined;
}

export interface StoreReplicas extends Replicas, AsyncDisposable {
  /** Joins the others. Once it resolves, they know of this replica. Harmless to repeat. */
  start(): Promise<void>;
  /** Sends what is waiting, and leaves. It never rejects. Call it before the store closes. */
  close(): Promise<void>;
}

interface News {
  kind: "news";
  topic: string;
  body: Json;
}

interface Subscription {
  topic: string;
  listener: (message: Json, from: string) => void;
}

/** The replicas port, on any store. Nothing is heard or sent until `start` is called. */
export function storeReplicas(options: StoreReplicasOptions): StoreReplicas {
  const { store, clock = systemClock, log } = options;
  const id = randomUUID();
  const around: Surroundings = { id, store, clock, warn: (message) => log?.("warn", message) };
  const subscriptions = new Set<Subscription>();
  const leaveListeners = new Set<(id: string) => void>();
  const members = new Members(around, (other) => void seeOff(other));
  const outbox = new Outbox(around, members);
  const inbox = new Inbox(around, receive);
  const questions = new Questions(around, outbox);
  let watches: Unsubscribe[] = [];
  let cancelLook: (() => void) | undefined;
  let starting: Promise<void> | undefined;
  let closing: Promise<void> | undefined;

  function attempt(what: string, action: () => void): void {
    try {
      action();
    } catch (error) {
      log?.("error", `${what} failed: ${messageOf(error)}`);
    }
  }

  function receive(text: string, from: string): void {
    const letter = JSON.parse(text) as News | Question | Answer;
    if (letter.kind === "news") {
      for (const { topic, listener } of subscriptions) {
        if (topic !== letter.topic) continue;
        attempt(`A listener to "${topic}" of other replicas`, () => listener(letter.body, from));
      }
    } else if (letter.to.includes(id)) {
      if (letter.kind === "answer") questions.take(letter);
      else void questions.answer(letter, from);
    }
  }

  async function seeOff(other: string): Promise<void> {
    // Its last words come before the news that it has gone.
    await inbox.read(other);
    questions.giveUp(other);
    for (const listener of leaveListeners) {
      attempt("A listener to replicas that leave", () => listener(other));
    }
  }

  function look(): void {
    // The store reports its own outage, and the next look makes up for this one.
    members.read().then(
      (others) => inbox.catchUp(others),
      () => undefined,
    );
  }

  function keepLooking(): void {
    cancelLook = clock.after(LOOK_EVERY_MS, () => {
      look();
      keepLooking();
    });
  }

  async function start(): Promise<void> {
    watches = [store.watch(MAIL, (keys) => inbox.notice(keys)), store.watch(MEMBERS, look)];
    keepLooking();
    await members.join();
    await questions.ask(await members.read(), GREETING, null, GREETING_TIMEOUT_MS);
  }

  async function close(): Promise<void> {
    cancelLook?.();
    for (const unwatch of watches) unwatch();
    await inbox.close();
    await outbox.close();
    questions.giveUp();
    await members.leave();
  }

  questions.handle(GREETING, () => members.read());
  return {
    id,
    start: () => closing ?? (starting ??= start()),
    close: () => (closing ??= close()),
    [Symbol.asyncDispose]: () => (closing ??= close()),
    others: () => members.read(),
    publish(topic, body) {
      if (!starting || members.others.length === 0) return;
      const news: News = { kind: "news", topic, body };
      attempt(`Telling other replicas of "${topic}"`, () => outbox.post(news));
    },
    subscribe(topic, listener) {
      const subscription = { topic, listener };
      subscriptions.add(subscription);
      return () => void subscriptions.delete(subscription);
    },
    onLeave(listener) {
      leaveListeners.add(listener);
      return () => void leaveListeners.delete(listener);
    },
    async ask(topic, question, { to, timeoutMs = ASK_TIMEOUT_MS } = {}) {
      await starting;
      const others = await members.read();
      if (to !== undefined && !others.includes(to)) return [silent(to)];
      const asked = to === undefined ? others : [to];
      if (!starting || closing) return asked.map(silent);
      return questions.ask(asked, topic, question, timeoutMs);
    },
    answer: (topic, handler) => questions.handle(topic, handler),
  };
}
