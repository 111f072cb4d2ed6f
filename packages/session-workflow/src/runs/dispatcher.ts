import { deferred, type Unsubscribe } from "@holdfast/registry-core";
import { scan } from "@holdfast/registry-core/store-scan";
import type { Environment } from "../environment.js";
import { logFailure, quietInOutage } from "../errors.js";
import { LIMITS } from "../limits.js";
import { KEYS } from "../storage/records.js";
import { ActiveRun } from "./active-run.js";
import { claimNext, recoverRun } from "./claim.js";

interface Worker {
  /** The session may have changed since the worker last looked. */
  lookAgain: boolean;
  current?: ActiveRun | undefined;
  done?: Promise<void>;
}

/** Runs each session's queue in order, whichever process filled it. */
export class Dispatcher {
  readonly #env: Environment;
  readonly #workers = new Map<string, Worker>();
  readonly #retries = new Map<string, () => void>();
  readonly #onError: (error: unknown) => void;
  #unwatch: Unsubscribe | undefined;
  #stopped = false;

  constructor(env: Environment) {
    this.#env = env;
    this.#onError = quietInOutage(env.registry, logFailure(env.registry, "Running a queue"));
  }

  async start(): Promise<void> {
    if (this.#stopped) return;
    const { store } = this.#env;
    const prefix = KEYS.pending("");
    const wake = (key: string): void => this.#wake(key.slice(prefix.length));
    this.#unwatch = store.watch(prefix, (keys) => keys.forEach(wake));
    for await (const { key } of scan(store, { prefix, limit: 100 })) {
      // Awaited, so that what a crash left running reads as interrupted once the host is up.
      await recoverRun(this.#env, key.slice(prefix.length));
      wake(key);
    }
  }

  /** Starts no more runs, and resolves when the running ones have ended. */
  async windDown(): Promise<void> {
    this.#stopped = true;
    this.#unwatch?.();
    this.#unwatch = undefined;
    for (const cancel of this.#retries.values()) cancel();
    await Promise.all([...this.#workers.values()].map(({ done }) => done as Promise<void>));
  }

  /** Starts no more runs, gives the running ones a short grace, and interrupts the rest. */
  async stop(endPatience: () => void): Promise<void> {
    const { registry } = this.#env;
    const graceOver = deferred();
    const cancel = registry.clock.after(LIMITS.closingGraceMs, graceOver.resolve);
    const workers = [...this.#workers.values()];
    await Promise.race([this.windDown(), graceOver.promise]);
    cancel();
    endPatience();
    for (const { current } of workers) {
      await current?.interrupt().catch(logFailure(registry, "Interrupting a run"));
    }
  }

  #wake(key: string): void {
    if (this.#stopped) return;
    const working = this.#workers.get(key);
    if (working) {
      working.lookAgain = true;
      return;
    }
    this.#retries.get(key)?.();
    this.#retries.delete(key);
    const worker: Worker = { lookAgain: true };
    this.#workers.set(key, worker);
    worker.done = this.#work(key, worker);
  }

  async #work(key: string, worker: Worker): Promise<void> {
    const env = this.#env;
    try {
      while (worker.lookAgain && !this.#stopped) {
        worker.lookAgain = false;
        const claim = await env.gates.run(key, async () =>
          this.#stopped || env.registry.closing ? "idle" : claimNext(env, key),
        );
        if (claim === "busy") this.#retryLater(key);
        if (claim === "busy" || claim === "idle") continue;
        worker.current = new ActiveRun(env, claim);
        await worker.current.execute();
        worker.current = undefined;
        worker.lookAgain = true;
      }
    } catch (error) {
      this.#onError(error);
      this.#retryLater(key);
    }
    this.#workers.delete(key);
  }

  #retryLater(key: string): void {
    if (this.#stopped) return;
    this.#retries.get(key)?.();
    const retry = (): void => {
      this.#retries.delete(key);
      this.#wake(key);
    };
    this.#retries.set(key, this.#env.registry.clock.after(LIMITS.retryMs, retry));
  }
}
