import { setImmediate as nextTurn } from "node:timers/promises";

/** A job worker yields before it starts a due job, and again before it times the next. */
const TURNS = 3;

export async function letJobsRun(): Promise<void> {
  for (let turn = 0; turn < TURNS; turn++) await nextTurn();
}
