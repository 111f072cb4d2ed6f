import { setTimeout as sleep } from "node:timers/promises";
import { HoldfastError, type Store } from "@holdfast/registry-core";

const FRESH_FOR_MS = 500;
const PATIENCE_MS = 900;
const PROBED_KEY = "host/probe";

/** Whether a load balancer should send this host more requests. */
export class Readiness {
  readonly #store: Pick<Store, "get">;
  #draining = false;
  #verdict: Promise<boolean> | undefined;

  constructor(store: Pick<Store, "get">) {
    this.#store = store;
  }

  startDraining(): void {
    this.#draining = true;
  }

  /** Rejects with the reason. Anyone may ask, so the reason says nothing of where the store is. */
  async check(): Promise<void> {
    if (this.#draining) throw notReady("HOST_CLOSING", "The host is shutting down.");
    this.#verdict ??= this.#probe();
    if (!(await this.#verdict)) throw notReady("STORE_UNAVAILABLE", "The store does not answer.");
  }

  /** One read at a time, however many ask and however long the store takes. */
  #probe(): Promise<boolean> {
    const answered = this.#store.get(PROBED_KEY).then(
      () => true,
      () => false,
    );
    void answered.then(() => setTimeout(() => (this.#verdict = undefined), FRESH_FOR_MS).unref());
    return Promise.race([answered, sleep(PATIENCE_MS, false, { ref: false })]);
  }
}

function notReady(code: string, problem: string): HoldfastError {
  return new HoldfastError(code, problem, { retryable: true });
}
