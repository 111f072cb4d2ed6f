import { type Batch, MAIL, MAIL_TTL_MS, type Surroundings } from "./surroundings.js";

const PAGE = 32;
/** By then the sender's last batch has run out, and so has any second attempt at it. */
const FORGET_AFTER_MS = 3 * MAIL_TTL_MS;

interface Sender {
  /** The key of the last batch that was read. */
  lastKey: string;
  lastReadAt: number;
  hasNews: boolean;
  reading?: Promise<void> | undefined;
}

/** Reads each sender's batches once, in order. A notice only says where to look. */
export class Inbox {
  readonly #around: Surroundings;
  readonly #deliver: (letter: string, from: string) => void;
  readonly #senders = new Map<string, Sender>();
  #isClosed = false;

  constructor(around: Surroundings, deliver: (letter: string, from: string) => void) {
    this.#around = around;
    this.#deliver = deliver;
  }

  notice(keys: readonly string[]): void {
    const senders = keys.map((key) => key.slice(MAIL.length, key.lastIndexOf("/")));
    for (const id of new Set(senders)) void this.read(id);
  }

  /** Never rejects: what cannot be read now is left for `catchUp`. */
  async read(id: string): Promise<void> {
    if (id === this.#around.id || this.#isClosed) return;
    const sender = this.#senders.get(id) ?? { lastKey: "", lastReadAt: 0, hasNews: false };
    this.#senders.set(id, sender);
    sender.hasNews = true;
    sender.reading ??= this.#readWhileNews(id, sender);
    await sender.reading;
  }

  /** Makes up for lost notices and failed reads. */
  catchUp(members: readonly string[]): void {
    for (const id of members) void this.read(id);
    const now = this.#around.clock.elapsed();
    for (const [id, sender] of this.#senders) {
      if (sender.reading) continue;
      if (sender.hasNews) void this.read(id);
      else if (now - sender.lastReadAt > FORGET_AFTER_MS) this.#senders.delete(id);
    }
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    for (const { reading } of this.#senders.values()) await reading;
  }

  async #readWhileNews(id: string, sender: Sender): Promise<void> {
    try {
      while (sender.hasNews && !this.#isClosed) {
        sender.hasNews = false;
        await this.#readPage(id, sender);
      }
    } catch {
      sender.hasNews = true;
    }
    sender.reading = undefined;
  }

  async #readPage(id: string, sender: Sender): Promise<void> {
    const { id: self, store, clock } = this.#around;
    const prefix = `${MAIL}${id}/`;
    // The space makes the bound exclusive.
    const page = await store.list({ prefix, start: `${sender.lastKey} `, limit: PAGE });
    sender.lastReadAt = clock.elapsed();
    if (page.cursor !== undefined) sender.hasNews = true;
    for (const { key, value } of page.records) {
      sender.lastKey = key;
      const { to, letters } = value as Batch;
      if (this.#isClosed || !to.includes(self)) continue;
      for (const letter of letters) this.#deliver(letter, id);
    }
  }
}
