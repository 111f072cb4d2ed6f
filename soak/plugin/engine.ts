import { closeSync, openSync } from "node:fs";
import { devNull } from "node:os";
import { setTimeout as sleep } from "node:timers/promises";

const WORK_MS = 30;

export interface Engine {
  /** Fails if the engine is closed before it ends. */
  work(): Promise<void>;
  close(): void;
}

/** Owns a descriptor and a megabyte, so that a generation which is never disposed shows. */
export function openEngine(): Engine {
  const descriptor = openSync(devNull, "r");
  const ballast = Buffer.alloc(2 ** 20);
  return {
    async work() {
      await sleep(WORK_MS);
      if (ballast[0] === 1) throw new Error("The engine was closed under running work.");
    },
    close() {
      ballast[0] = 1;
      closeSync(descriptor);
    },
  };
}
