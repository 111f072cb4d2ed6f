import type { MaybePromise } from "../async.js";
import { HoldfastError } from "../errors.js";
import type { HoldLedger } from "../lifetime/hold.js";
import type { Caller, Generation, Selection } from "../lifetime/types.js";
import type { Observer } from "../observer.js";
import type { CallOptions } from "./call.js";
import { cancelled, RunningCall } from "./running-call.js";
import { TickEnd } from "./tick-end.js";

/** While draining only new calls park; while switching, nested ones do too. */
export type PausePhase = "draining" | "switching";

type Start<S, R> = (call: RunningCall, selection: S) => MaybePromise<R>;

interface ParkedCall {
  proceed(): void;
  refuse(error: HoldfastError): void;
}

/** Decides whether a call runs now, parks until a handover ends, or is refused. */
export class Admission {
  closed = false;
  observer: Observer | undefined;
  #parkingClosed = false;
  #paused: { generation: Generation; phase: PausePhase } | undefined;
  #parked = new Set<ParkedCall>();
  readonly #tickEnd = new TickEnd();
  readonly #ledger: HoldLedger;
  readonly #maxParked: number;

  constructor(ledger: HoldLedger, maxParked: number) {
    this.#ledger = ledger;
    this.#maxParked = maxParked;
  }

  pause(generation: Generation, phase: PausePhase): void {
    this.#paused = { generation, phase };
  }

  /** Parked calls take their holds here and now, so that the next handover cannot starve them. */
  resume(): void {
    const parked = this.#parked;
    this.#paused = undefined;
    this.#parked = new Set();
    for (const call of parked) call.proceed();
  }

  /** Closing has given up on a handover, so its calls would wake to plugins that are gone. */
  closeParking(): void {
    this.#parkingClosed = true;
    for (const call of this.#parked) call.refuse(hostClosing());
    this.#parked.clear();
  }

  admit<S extends Selection, R>(
    select: () => S,
    options: CallOptions,
    start: Start<S, R>,
  ): Promise<R> {
    try {
      const { label, signal, caller } = options;
      if (signal?.aborted) throw cancelled(label, signal);
      if (this.closed && (caller?.standing ?? "none") === "none") throw hostClosing();

      const selection = select();
      if (!this.observer) return this.#runOrPark(selection, select, options, start);
      return this.observer.call(selection, options, (around) =>
        this.#runOrPark(selection, select, options, (call, picked) =>
          around(picked, () => start(call, picked)),
        ),
      );
    } catch (error) {
      return Promise.reject(error);
    }
  }

  #runOrPark<S extends Selection, R>(
    selection: S,
    select: () => S,
    options: CallOptions,
    start: Start<S, R>,
  ): Promise<R> {
    const call = new RunningCall(this.#ledger, this.#tickEnd, options);
    if (!this.#mustPark(selection, options.caller)) return call.answer(start(call, selection));
    return call.answer(this.#park(call, () => start(call, select())));
  }

  #mustPark({ generations }: Selection, caller: Caller | undefined): boolean {
    if (!this.#paused || !generations.includes(this.#paused.generation)) return false;
    const standing = caller?.standing ?? "none";
    return standing === "admitted" ? this.#paused.phase === "switching" : standing === "none";
  }

  #park<R>(call: RunningCall, begin: () => MaybePromise<R>): Promise<R> {
    const parked = this.#parked;
    if (this.#parkingClosed) throw hostClosing();
    if (parked.size >= this.#maxParked) {
      const problem = `${parked.size} calls are already waiting for a plugin to be replaced.`;
      throw new HoldfastError("TOO_MANY_PARKED", problem, { retryable: true, remedy: "Retry." });
    }
    return new Promise((resolve, reject) => {
      const proceed = (): void => {
        call.unpark = undefined;
        try {
          resolve(begin());
        } catch (error) {
          reject(error);
        }
      };
      const waiting = { proceed, refuse: reject };
      parked.add(waiting);
      call.unpark = () => void parked.delete(waiting);
    });
  }
}

export function hostClosing(): HoldfastError {
  return new HoldfastError("HOST_CLOSING", "The host is shutting down.", { retryable: true });
}
