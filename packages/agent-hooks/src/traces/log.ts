import { randomBytes } from "node:crypto";
import { copyJson, type Registry } from "@holdfast/registry-core";
import { Recorder } from "./recorder.js";
import type { StepOutcome, Trace } from "./types.js";

const KEPT = 1000;
export const LATEST = 20;
const FAILURES: readonly StepOutcome[] = ["failed", "timed-out"];

type Origin = Pick<Trace, "runId" | "sessionKey">;

interface Kept {
  readonly number: number;
  readonly trace: Trace;
}

/** The most recent traces, in memory. They are plain data, so they keep no plugin alive. */
export class TraceLog {
  readonly #decisions = new Ring();
  /** Kept apart, since a run fires many observer hooks and they would push the rest out. */
  readonly #observations = new Ring();
  readonly #registry: Registry;
  // Ids are counted, since a random one for each trace is slow. The prefix tells processes apart.
  readonly #idPrefix = randomBytes(6).toString("hex");
  #begun = 0;

  constructor(registry: Registry) {
    this.#registry = registry;
  }

  begin(kind: Trace["kind"], name: string, origin: Origin): Recorder {
    return this.#beginIn(this.#decisions, kind, name, origin);
  }

  /** For a hook whose handlers can change nothing. */
  beginObserving(hookName: string, origin: Origin): Recorder {
    return this.#beginIn(this.#observations, "hook", hookName, origin);
  }

  /** Newest first: the trace or the run with this id or, without one, the latest of note. */
  find(id?: string): Trace[] {
    const decisions = this.#decisions.items;
    const observations = this.#observations.items;
    if (id === undefined) {
      const latest = newestFirst([...decisions, ...ofNote(observations)]);
      return copyJson(latest.slice(0, LATEST));
    }
    const wanted = id.trim();
    const isWanted = ({ trace }: Kept): boolean =>
      trace.id === wanted.toLowerCase() || trace.runId === wanted;
    return copyJson(newestFirst([...decisions, ...observations].filter(isWanted)));
  }

  #beginIn(ring: Ring, kind: Trace["kind"], name: string, origin: Origin): Recorder {
    const { clock, secrets } = this.#registry;
    const number = ++this.#begun;
    const trace: Trace = {
      id: `${this.#idPrefix}-${number}`,
      kind,
      name: secrets.redact(name),
      startedAt: clock.now(),
      durationMs: 0,
      outcome: "running",
      runId: origin.runId,
      sessionKey: origin.sessionKey && secrets.redact(origin.sessionKey),
      steps: [],
      omittedSteps: 0,
    };
    ring.add({ number, trace });
    return new Recorder(this.#registry, trace);
  }
}

class Ring {
  /** In no useful order. */
  readonly items: Kept[] = [];
  #oldest = 0;

  add(kept: Kept): void {
    this.items[this.#oldest] = kept;
    this.#oldest = (this.#oldest + 1) % KEPT;
  }
}

function newestFirst(kept: Kept[]): Trace[] {
  return kept.sort((a, b) => b.number - a.number).map(({ trace }) => trace);
}

/** Of each hook, the latest failure, and the latest trace that no run's id would find. */
function ofNote(observations: readonly Kept[]): Kept[] {
  const latest = new Map<string, Kept>();
  for (const kept of observations.toSorted((a, b) => a.number - b.number)) {
    const { name, runId, steps } = kept.trace;
    const failed = steps.some(({ outcome }) => FAILURES.includes(outcome));
    if (failed || runId === undefined) latest.set(`${name} ${failed}`, kept);
  }
  return [...latest.values()];
}
