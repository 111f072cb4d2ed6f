import { oneAtATime } from "@holdfast/registry-core";
import { isLiveLease, type StoreLease, tryLease } from "@holdfast/registry-core/store-lease";
import { MAIL_TTL_MS, MEMBERS, RETRY_MS, type Surroundings } from "./surroundings.js";

const LEASE_TTL_MS = 15_000;
/** Leases run out while the store is down, and their holders need a moment to take them again. */
const GRACE_MS = 3000;
const FAREWELL = "/left";
const MOST_RECORDS = 1000;

/** This replica's lease, and its view of the others'. */
export class Members {
  readonly #around: Surroundings;
  readonly #onLeave: (id: string) => void;
  readonly #inTurn = oneAtATime();
  /** For each, since when its lease has been missing. */
  readonly #others = new Map<string, number | undefined>();
  #nextRead: Promise<string[]> | undefined;
  #lease: StoreLease | undefined;
  #cancelRejoin: (() => void) | undefined;
  #hasLeft = false;
  #storeAhead = 0;

  constructor(around: Surroundings, onLeave: (id: string) => void) {
    this.#around = around;
    this.#onLeave = onLeave;
  }

  /** As of the last read. */
  get others(): string[] {
    return [...this.#others.keys()];
  }

  /** The store's time, without asking it. */
  get storeNow(): number {
    return Math.round(this.#around.clock.elapsed() + this.#storeAhead);
  }

  async join(): Promise<void> {
    const { id, store, clock } = this.#around;
    const lease = await tryLease({ store, clock, key: MEMBERS + id, ttlMs: LEASE_TTL_MS });
    if (this.#hasLeft) return lease?.release();
    // A renewal whose answer was lost leaves a record of ours, which has to run out first.
    if (!lease) return this.#rejoinLater();
    this.#lease = lease;
    lease.signal.addEventListener("abort", () => this.#rejoinLater());
  }

  async leave(): Promise<void> {
    this.#hasLeft = true;
    this.#cancelRejoin?.();
    if (!this.#lease) return;
    const key = MEMBERS + this.#around.id + FAREWELL;
    const expiresAt = this.storeNow + MAIL_TTL_MS;
    // Without the farewell, the others notice when the lease is over.
    await this.#around.store
      .commit([], [{ type: "put", key, value: null, expiresAt }])
      .catch(() => undefined);
    await this.#lease.release();
  }

  /** Callers share a read, but never one that began before they asked. */
  read(): Promise<string[]> {
    this.#nextRead ??= this.#inTurn(() => {
      this.#nextRead = undefined;
      return this.#read();
    });
    return this.#nextRead;
  }

  async #read(): Promise<string[]> {
    const { id: self, store, clock } = this.#around;
    const [now, { records }] = await Promise.all([
      store.now(),
      store.list({ prefix: MEMBERS, limit: MOST_RECORDS }),
    ]);
    this.#storeAhead = now - clock.elapsed();
    const found = new Map(records.map((record) => [record.key.slice(MEMBERS.length), record]));
    for (const id of new Set([...this.#others.keys(), ...found.keys()])) {
      if (id === self || id.endsWith(FAREWELL)) continue;
      const lease = found.get(id);
      if (found.has(id + FAREWELL)) this.#forget(id);
      else if (!lease) this.#miss(id);
      else if (isLiveLease(lease)) this.#others.set(id, undefined);
      else this.#forget(id);
    }
    return this.others;
  }

  #miss(id: string): void {
    const now = this.#around.clock.elapsed();
    const since = this.#others.get(id) ?? now;
    if (now - since < GRACE_MS) this.#others.set(id, since);
    else this.#forget(id);
  }

  #forget(id: string): void {
    if (this.#others.delete(id)) this.#onLeave(id);
  }

  #rejoinLater(): void {
    if (this.#hasLeft) return;
    this.#cancelRejoin = this.#around.clock.after(RETRY_MS, () => {
      this.join().catch(() => this.#rejoinLater());
    });
  }
}
