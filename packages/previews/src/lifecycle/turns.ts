import { deferred } from "@holdfast/registry-core";

/** Lets a limited number of tasks run at once, in the order in which they came. */
export class Turns {
  readonly #limit: () => number;
  readonly #waiting = new Set<() => void>();
  #running = 0;

  constructor(limit: () => number) {
    this.#limit = limit;
  }

  /** Rejects with the reason of `signal` if that aborts before the task's turn. */
  async run<T>(task: () => Promise<T>, signal?: AbortSignal): Promise<T> {
    signal?.throwIfAborted();
    const turn = deferred();
    const leave = (): void => {
      if (this.#waiting.delete(turn.resolve)) turn.reject(signal?.reason);
    };
    signal?.addEventListener("abort", leave);
    this.#waiting.add(turn.resolve);
    this.#admit();
    await turn.promise.finally(() => signal?.removeEventListener("abort", leave));
    try {
      return await task();
    } finally {
      this.#running--;
      this.#admit();
    }
  }

  #admit(): void {
    for (const start of this.#waiting) {
      if (this.#running >= this.#limit()) return;
      this.#waiting.delete(start);
      this.#running++;
      start();
    }
  }
}
