import { deferred, ignore, oneAtATime } from "./async.js";
import { HoldfastError } from "./errors.js";
import type { Clock } from "./ports/clock.js";
import type { CommitResult, Store, StoreCheck, StoredRecord, StoreWrite } from "./ports/store.js";
import { mayBeAlive, type ProcessMark, thisProcess } from "./process-mark.js";
import { isStoreOutage, outlastOutage } from "./store-retry.js";

const RENEWALS_PER_TERM = 3;
/** While the store is down, so that nearly the whole term is there to outlast it. */
const RETRIES_PER_TERM = 30;
/** A holder that dies or expires changes no key, so a waiter also has to look. */
const RECHECK_MS = 250;

export interface LeaseRequest {
  store: Store;
  clock: Clock;
  key: string;
  /** How long the lease outlives a holder that has stopped renewing it. */
  ttlMs: number;
}

/** One process's claim on a key of the store. It renews itself until it is released. */
export interface StoreLease extends AsyncDisposable {
  /** Aborts with `LEASE_LOST` once the lease is found lost, and at its release. */
  readonly signal: AbortSignal;
  /** By this process's clock, without asking the store. */
  isHeld(): boolean;
  /** The store's `commit`, fenced: it throws `LEASE_LOST` unless the lease is still this one. */
  commit(checks: readonly StoreCheck[], writes: readonly StoreWrite[]): Promise<CommitResult>;
  /** Never rejects: a lease that cannot be deleted expires. */
  release(): Promise<void>;
}

/** Whether a record is a lease whose holder may still be at work. */
export function isLiveLease(record: StoredRecord | undefined): boolean {
  return record !== undefined && mayBeAlive(record.value as unknown as ProcessMark);
}

/** Gives `undefined` while another holder has the key, also one in this process. */
export async function tryLease(request: LeaseRequest): Promise<StoreLease | undefined> {
  const found = await request.store.get(request.key);
  if (isLiveLease(found)) return undefined;
  const term = await writeTerm(request, found?.version ?? null);
  return term && keep(request, term);
}

/** Waits for its turn, in no fixed order. Rejects with the reason of `signal`. */
export async function acquireLease(
  request: LeaseRequest,
  signal?: AbortSignal,
): Promise<StoreLease> {
  for (;;) {
    signal?.throwIfAborted();
    const changed = deferred();
    const wake = (): void => changed.resolve();
    const unwatch = request.store.watch(request.key, wake);
    const cancelTimer = request.clock.after(RECHECK_MS, wake);
    signal?.addEventListener("abort", wake);
    try {
      const lease = await tryLease(request);
      if (lease) return lease;
      await changed.promise;
    } finally {
      unwatch();
      cancelTimer();
      signal?.removeEventListener("abort", wake);
    }
  }
}

interface Term {
  version: number;
  /** By `clock.elapsed()`, and never later than the record's expiry. */
  endsAt: number;
}

async function writeTerm(request: LeaseRequest, version: number | null): Promise<Term | undefined> {
  const { store, clock, key, ttlMs } = request;
  const endsAt = clock.elapsed() + ttlMs;
  const expiresAt = (await store.now()) + ttlMs;
  const value = { ...thisProcess() };
  const result = await store.commit([{ key, version }], [{ type: "put", key, value, expiresAt }]);
  return result.ok ? { version: result.version, endsAt } : undefined;
}

function keep(request: LeaseRequest, first: Term): StoreLease {
  const { store, clock, key, ttlMs } = request;
  const ended = new AbortController();
  // A renewal changes the version that the fence checks, so the two take turns.
  const inTurn = oneAtATime();
  let term = first;
  /** A renewal rejected, and may all the same have changed the version. */
  let inDoubt = false;
  let cancelRenewal = renewLater();

  function end(): void {
    cancelRenewal();
    ended.abort(new HoldfastError("LEASE_LOST", `The lease "${key}" is no longer held.`));
  }

  function renewLater(): () => void {
    const ms = ttlMs / (inDoubt ? RETRIES_PER_TERM : RENEWALS_PER_TERM);
    return clock.after(ms, () => void inTurn(renew));
  }

  async function currentVersion(): Promise<number> {
    if (!inDoubt) return term.version;
    const found = await store.get(key);
    // Until the term is over, nobody else can have taken the key.
    if (found && clock.elapsed() < term.endsAt) term = { ...term, version: found.version };
    inDoubt = false;
    return term.version;
  }

  async function nextTerm(): Promise<Term | undefined> {
    try {
      return await writeTerm(request, await currentVersion());
    } catch {
      // A store that is briefly down costs nothing until the term is over.
      inDoubt = true;
      return term;
    }
  }

  async function renew(): Promise<void> {
    if (ended.signal.aborted) return;
    const next = await nextTerm();
    if (!next || clock.elapsed() >= next.endsAt) return end();
    term = next;
    if (!ended.signal.aborted) cancelRenewal = renewLater();
  }

  async function release(): Promise<void> {
    end();
    const erase = async (): Promise<CommitResult> =>
      store.commit([{ key, version: await currentVersion() }], [{ type: "delete", key }]);
    await inTurn(erase).catch((error: unknown) => {
      // In the background, so that the next holder need not sit out the term.
      const forMs = term.endsAt - clock.elapsed();
      if (isStoreOutage(error)) outlastOutage({ clock, forMs }, erase).catch(ignore);
    });
  }

  return {
    signal: ended.signal,
    isHeld: () => !ended.signal.aborted && clock.elapsed() < term.endsAt,
    commit: (checks, writes) =>
      inTurn(async () => {
        ended.signal.throwIfAborted();
        const fence = { key, version: await currentVersion() };
        const result = await store.commit([fence, ...checks], writes);
        if (result.ok || result.conflict !== key) return result;
        end();
        throw ended.signal.reason;
      }),
    release,
    [Symbol.asyncDispose]: release,
  };
}
