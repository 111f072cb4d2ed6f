import { HoldfastError } from "@holdfast/registry-core";

export const AT_ONCE = 4;
export const MAX_WAITING = 256;

/** Lets a few tasks that need much memory run at once, in the order of their arrival. */
export class Gate {
  readonly #what: string;
  readonly #waiting = new Set<() => void>();
  #running = 0;

  /** `what` follows "waiting", as in "to be inspected". */
  constructor(what: string) {
    this.#what = what;
  }

  get isIdle(): boolean {
    return this.#running === 0;
  }

  async run<T>(signal: AbortSignal | undefined, task: () => Promise<T>): Promise<T> {
    signal?.throwIfAborted();
    if (this.#running < AT_ONCE) this.#running++;
    else await this.#turn(signal);
    try {
      return await task();
    } finally {
      const [next] = this.#waiting;
      if (next) next();
      else this.#running--;
    }
  }

  #turn(signal: AbortSignal | undefined): Promise<void> {
    if (this.#waiting.size >= MAX_WAITING) {
      throw new HoldfastError("BUSY", `${MAX_WAITING} files are waiting ${this.#what}.`, {
        remedy: "Try again shortly.",
        retryable: true,
      });
    }
    return new Promise((resolve, reject) => {
      const admit = (): void => {
        this.#waiting.delete(admit);
        signal?.removeEventListener("abort", leave);
        resolve();
      };
      const leave = (): void => {
        this.#waiting.delete(admit);
        reject(signal?.reason);
      };
      this.#waiting.add(admit);
      signal?.addEventListener("abort", leave);
    });
  }
}
