import { HoldfastError } from "@holdfast/registry-core";

/** Runs so many tasks at once, and queues the others in order. */
export class Turnstile {
  readonly #maxRunning: number;
  readonly #maxQueued: number;
  readonly #queue = new Set<() => void>();
  #running = 0;

  constructor(maxRunning: number, maxQueued = Infinity) {
    this.#maxRunning = maxRunning;
    this.#maxQueued = maxQueued;
  }

  /** While the task is queued, `signal` takes it out and rejects with its reason. */
  async run<T>(task: () => Promise<T>, signal?: AbortSignal): Promise<T> {
    signal?.throwIfAborted();
    if (this.#running < this.#maxRunning) this.#running++;
    else await this.#turn(signal);
    try {
      return await task();
    } finally {
      const [next] = this.#queue;
      if (next) next();
      else this.#running--;
    }
  }

  #turn(signal: AbortSignal | undefined): Promise<void> {
    if (this.#queue.size >= this.#maxQueued) {
      const problem = `${this.#running} sandbox commands are running and ${this.#queue.size} wait.`;
      throw new HoldfastError("SANDBOX_BUSY", problem, { retryable: true, remedy: "Retry later." });
    }
    return new Promise((resolve, reject) => {
      const admit = (): void => {
        this.#queue.delete(admit);
        signal?.removeEventListener("abort", leave);
        resolve();
      };
      const leave = (): void => {
        this.#queue.delete(admit);
        reject(signal?.reason);
      };
      this.#queue.add(admit);
      signal?.addEventListener("abort", leave);
    });
  }
}
