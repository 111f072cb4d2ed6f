import { setTimeout as sleep } from "node:timers/promises";
import type { Problem } from "@holdfast/registry-core";

const MIB = 1024 * 1024;
/** The host's own records of a reload, and code that V8 compiles late, come to far less. */
const GROWTH_BYTES = MIB / 2;
const MOST_COLLECTIONS = 10;
/** A cache may keep the first generation and the latest one, which does not grow. */
const GENERATIONS_ALLOWED = 2;

/** Finds memory that every reload adds to. Both tests look only at what a full collection leaves. */
export class MemoryWatch {
  readonly #globalsBefore = new Set(Object.keys(globalThis));
  readonly #sizes: number[] = [];

  /** Call it after each reload, once the old generation is disposed. */
  async sample(): Promise<void> {
    this.#sizes.push(await liveBytes());
  }

  /** Whether what the reloads added is still there. */
  async isStillGrown(): Promise<boolean> {
    const [first = Infinity] = this.#sizes;
    return (await liveBytes()) - first >= GROWTH_BYTES * this.#sizes.length;
  }

  /** `generations` are all disposed. */
  async keptGenerations(generations: readonly WeakRef<object>[]): Promise<Problem | undefined> {
    let kept = generations.length;
    for (let round = 0; round < MOST_COLLECTIONS && kept > GENERATIONS_ALLOWED; round++) {
      await collect();
      kept = generations.filter((it) => it.deref()).length;
    }
    if (kept <= GENERATIONS_ALLOWED) return undefined;
    return this.#problem(
      `${kept} of ${generations.length} disposed generations cannot be collected.`,
    );
  }

  /** Data that is kept without any of the code that made it. */
  steadyGrowth(): Problem | undefined {
    const steps = this.#sizes.slice(1).map((size, index) => size - (this.#sizes[index] as number));
    const least = Math.min(...steps);
    if (steps.length < 2 || least < GROWTH_BYTES) return undefined;
    return this.#problem(`Every reload keeps at least ${(least / MIB).toFixed(1)} MiB more.`);
  }

  #problem(message: string): Problem {
    const added = Object.keys(globalThis).filter((key) => !this.#globalsBefore.has(key));
    const hint = added.length > 0 ? ` New on globalThis: ${added.join(", ")}.` : "";
    const remedy = `Take back, in api.lifecycle.onDispose, what it puts on a global or in a dependency.${hint}`;
    return { code: "MEMORY_KEPT", message, remedy };
  }
}

async function liveBytes(): Promise<number> {
  // The first may only queue the freeing of buffers.
  await collect();
  await collect();
  const { heapUsed, external } = process.memoryUsage();
  return heapUsed + external;
}

async function collect(): Promise<void> {
  // A `WeakRef` that was just read holds its target until the current task ends.
  await sleep(5);
  globalThis.gc?.();
}
