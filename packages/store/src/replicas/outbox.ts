import { HoldfastError, messageOf } from "@holdfast/registry-core";
import type { Members } from "./members.js";
import { type Batch, MAIL_TTL_MS, mailKey, RETRY_MS, type Surroundings } from "./surroundings.js";

const GATHER_MS = 3;
const MIB = 1024 * 1024;
/** Escaping may double a letter, and it must still fit a record. */
const LETTER_BYTES = 6 * MIB;
const BATCH_BYTES = MIB;
const WAITING_BYTES = 16 * MIB;
/** Counts what a letter costs besides its text, so that many small ones are bounded too. */
const OVERHEAD_BYTES = 128;

export interface Delivery {
  /** By default, every other replica. */
  to?: readonly string[];
  /** With this, a letter that cannot be written is given up instead of kept for later. */
  onFailure?: (error: unknown) => void;
}

interface Waiting extends Delivery {
  text: string;
  bytes: number;
  postedAt: number;
}

/** Writes this replica's letters to the store: in order, in batches, one batch at a time. */
export class Outbox {
  readonly #around: Surroundings;
  readonly #members: Members;
  #waiting: Waiting[] = [];
  #waitingBytes = 0;
  /** Taken from `#waiting`. It never grows, since a commit that failed may have been applied. */
  #batch: Waiting[] | undefined;
  #number = 1;
  #cancelTimer: (() => void) | undefined;
  #writing: Promise<void> | undefined;
  #isFailing = false;
  #dropped = 0;
  #isClosed = false;

  constructor(around: Surroundings, members: Members) {
    this.#around = around;
    this.#members = members;
  }

  post(letter: object, delivery: Delivery = {}): void {
    if (this.#isClosed) return;
    const text = JSON.stringify(letter);
    const bytes = Buffer.byteLength(text) + OVERHEAD_BYTES;
    if (bytes > LETTER_BYTES) {
      const problem = `A message between replicas cannot be larger than ${LETTER_BYTES / MIB} MiB.`;
      throw new HoldfastError("REPLICA_MESSAGE_TOO_LARGE", problem);
    }
    this.#waiting.push({ ...delivery, text, bytes, postedAt: this.#around.clock.elapsed() });
    this.#waitingBytes += bytes;
    if (this.#waitingBytes > WAITING_BYTES) this.#dropped += this.#take(BATCH_BYTES).length;
    this.#writeAfter(GATHER_MS);
  }

  /** Makes one last attempt at what is waiting. */
  async close(): Promise<void> {
    this.#isClosed = true;
    this.#cancelTimer?.();
    await this.#writing;
    await this.#writeAll();
  }

  #writeAfter(ms: number): void {
    if (this.#cancelTimer || this.#writing || this.#isClosed) return;
    this.#cancelTimer = this.#around.clock.after(ms, () => {
      this.#cancelTimer = undefined;
      this.#writing = this.#writeAll().finally(() => {
        this.#writing = undefined;
        if (this.#hasWork()) this.#writeAfter(this.#isFailing ? RETRY_MS : GATHER_MS);
      });
    });
  }

  #hasWork(): boolean {
    return this.#batch !== undefined || this.#waiting.length > 0;
  }

  async #writeAll(): Promise<void> {
    try {
      while (this.#hasWork()) {
        this.#batch ??= this.#take(BATCH_BYTES);
        await this.#write(this.#batch);
        this.#batch = undefined;
      }
    } catch (error) {
      return this.#fail(error);
    }
    this.#isFailing = false;
    if (this.#dropped === 0) return;
    this.#around.warn(`${this.#dropped} messages for other replicas waited too long and are lost.`);
    this.#dropped = 0;
  }

  async #write(batch: readonly Waiting[]): Promise<void> {
    const { id, store, clock } = this.#around;
    const fresh = batch.filter(({ postedAt }) => clock.elapsed() - postedAt < MAIL_TTL_MS);
    const { others } = this.#members;
    const to = [...new Set(fresh.flatMap((letter) => letter.to ?? others))];
    if (to.length > 0) {
      const key = mailKey(id, this.#number);
      const value: Batch = { to, letters: fresh.map(({ text }) => text) };
      const expiresAt = this.#members.storeNow + MAIL_TTL_MS;
      // A conflict means that an earlier attempt did get through.
      await store.commit([{ key, version: null }], [{ type: "put", key, value, expiresAt }]);
    }
    this.#number += 1;
    this.#dropped += batch.length - fresh.length;
  }

  #fail(error: unknown): void {
    if (!this.#isFailing) {
      this.#around.warn(`Messages for other replicas have to wait: ${messageOf(error)}`);
    }
    this.#isFailing = true;
    for (const letter of [...(this.#batch ?? []), ...this.#waiting]) letter.onFailure?.(error);
    this.#batch = this.#batch?.filter((letter) => !letter.onFailure);
    this.#waiting = this.#waiting.filter((letter) => !letter.onFailure);
    this.#waitingBytes = this.#waiting.reduce((sum, { bytes }) => sum + bytes, 0);
  }

  /** The oldest letters that fit in `mostBytes`, and at least one. */
  #take(mostBytes: number): Waiting[] {
    let count = 0;
    let total = 0;
    for (const { bytes } of this.#waiting) {
      if (count > 0 && total + bytes > mostBytes) break;
      count += 1;
      total += bytes;
    }
    this.#waitingBytes -= total;
    return this.#waiting.splice(0, count);
  }
}
