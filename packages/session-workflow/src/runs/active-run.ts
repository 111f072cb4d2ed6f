import { type MaybePromise, messageOf, problemOf } from "@holdfast/registry-core";
import { outlastOutage } from "@holdfast/registry-core/store-retry";
import type { Environment } from "../environment.js";
import { logFailure } from "../errors.js";
import { LIMITS } from "../limits.js";
import { touch } from "../sessions/rows.js";
import type { Draft } from "../storage/draft.js";
import { read } from "../storage/reading.js";
import { KEYS, type RunRecord, type SessionRecord } from "../storage/records.js";
import { answer, type RunControl } from "./answer.js";
import type { Claim } from "./claim.js";
import { hasEnded, INTERRUPTED, type Outcome, writeEnd } from "./ending.js";
import { dropLeaseOf, writeLease } from "./lease.js";

/** Keeps a started run's lease, hears of its abort, and records its end. */
export class ActiveRun implements RunControl {
  readonly claim: Claim;
  readonly #env: Environment;
  readonly #controller = new AbortController();
  #stoppedAs: Outcome | undefined;
  #released = false;
  /** When the lease was last written, by the wall clock, which also counts a machine's sleep. */
  #leasedAt: number;
  #cancelRenewal: (() => void) | undefined;
  readonly #undo: (() => void)[] = [];

  constructor(env: Environment, claim: Claim) {
    this.#env = env;
    this.claim = claim;
    this.#leasedAt = claim.run.startedAt ?? env.registry.clock.now();
  }

  get signal(): AbortSignal {
    return this.#controller.signal;
  }

  async execute(): Promise<void> {
    try {
      await this.#supervise();
      const outcome = await answer(this.#env, this).catch((error) => this.#failure(error));
      await this.#end(this.#judge(outcome));
    } finally {
      this.#release();
    }
  }

  /** Ends the run without waiting for the runner. */
  async interrupt(): Promise<void> {
    this.#stop(INTERRUPTED);
    try {
      await this.#end(this.#stoppedAs as Outcome);
    } finally {
      this.#release();
    }
  }

  async write(edit: (draft: Draft, session: SessionRecord) => MaybePromise<void>): Promise<void> {
    const { runId, sessionKey } = this.claim.run;
    if (this.#released) return;
    await this.#env.sessions.insist(sessionKey, (draft) => {
      // The fence: a reset, a delete or another host may have ended the run.
      if (draft.session?.running === runId) return edit(draft, draft.session);
      this.#stop({ status: "aborted" });
    });
  }

  async confirm(): Promise<void> {
    while (!this.#isLeased() && !this.signal.aborted && !this.#released) await this.#renew();
  }

  async #supervise(): Promise<void> {
    const { registry, store, chat, patience } = this.#env;
    const { run, input } = this.claim;
    chat.open(run, () => this.#isLeased());
    // An outage may have kept the claim's answer back for a while.
    this.#renewIn(LIMITS.renewLeaseMs - Math.max(registry.clock.now() - this.#leasedAt, 0));
    if (input.timeoutMs) {
      const message = `The run did not finish within ${input.timeoutMs} ms.`;
      const timedOut: Outcome = { status: "error", error: { code: "AGENT_TIMEOUT", message } };
      this.#undo.push(registry.clock.after(input.timeoutMs, () => this.#stop(timedOut)));
    }

    const key = KEYS.run(run.runId);
    const checkForAbort = (): Promise<void> =>
      outlastOutage(patience, () => read<RunRecord>(store, key)).then(
        (stored) => {
          const isOver = !stored || stored.abortRequested || hasEnded(stored);
          if (isOver) this.#stop({ status: "aborted" });
        },
        logFailure(registry, `Reading run "${run.runId}"`),
      );
    this.#undo.push(store.watch(key, () => void checkForAbort()));
    await checkForAbort();
  }

  #isLeased(): boolean {
    return this.#env.registry.clock.now() < this.#leasedAt + LIMITS.leaseMs;
  }

  #renew(): Promise<void> {
    return this.write(async (draft) => {
      await writeLease(this.#env, draft, this.claim.run.runId);
      // A renewal that was in doubt may be confirmed after a later one.
      draft.afterCommit(() => (this.#leasedAt = Math.max(this.#leasedAt, draft.now)));
    });
  }

  #renewIn(ms: number): void {
    if (this.#released) return;
    const env = this.#env;
    const { runId } = this.claim.run;
    this.#cancelRenewal = env.registry.clock.after(ms, () => {
      void this.#renew()
        .catch(logFailure(env.registry, `Renewing the lease of run "${runId}"`))
        .then(() => this.#renewIn(LIMITS.renewLeaseMs));
    });
  }

  #stop(outcome: Outcome): void {
    if (this.#released) return;
    this.#stoppedAs ??= outcome;
    this.#controller.abort();
  }

  #failure(error: unknown): Outcome {
    const { code } = problemOf(error, "RUN_FAILED");
    const message = this.#env.registry.secrets.redact(messageOf(error));
    return { status: "error", error: { code, message } };
  }

  /** A run that failed because it was stopped ends for the reason that it was stopped. */
  #judge(outcome: Outcome): Outcome {
    if (outcome.status === "ok") return outcome;
    if (this.#stoppedAs) return { ...outcome, error: undefined, ...this.#stoppedAs };
    return this.#env.registry.closing ? INTERRUPTED : outcome;
  }

  async #end(outcome: Outcome): Promise<void> {
    if (this.#released) return;
    const env = this.#env;
    const { run } = this.claim;
    // Before the commit, so that the run does not take its own end for an abort.
    for (const undo of this.#undo.splice(0)) undo();
    await env.sessions.insist(run.sessionKey, async (draft) => {
      if (draft.session?.running !== run.runId) return dropLeaseOf(env, draft, run.runId);
      draft.delete(KEYS.lease(run.sessionKey));
      await writeEnd(env, draft, run, outcome);
      touch(env, draft, "run-end");
    });
  }

  #release(): void {
    this.#released = true;
    this.#cancelRenewal?.();
    for (const undo of this.#undo.splice(0)) undo();
    this.#env.chat.close(this.claim.run.runId);
  }
}
