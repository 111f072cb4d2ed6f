import {
  messageOf,
  oneAtATime,
  type Registry,
  replicasPort,
  storePort,
  type Unsubscribe,
} from "@holdfast/registry-core";
import { isStoreOutage } from "@holdfast/registry-core/store-retry";

/** Has both the choices and the settings below it. */
const PREFIX = "plugins/";
const RETRY_MS = 1000;
/** A watch can miss commits, as after a long outage. */
const LOOK_EVERY_MS = 15_000;

/** On a replica, has `catchUp` run whenever operators may have changed plugins through another. */
export class Follower {
  readonly #registry: Registry;
  readonly #catchUp: () => Promise<void>;
  readonly #inTurn = oneAtATime();
  #waiting: Promise<void> | undefined;
  #unwatch: Unsubscribe | undefined;
  #cancelLook: (() => void) | undefined;
  #lastProblem: string | undefined;

  constructor(registry: Registry, catchUp: () => Promise<void>) {
    this.#registry = registry;
    this.#catchUp = catchUp;
  }

  /** It never rejects, and is harmless to repeat. */
  async start(): Promise<void> {
    const registry = this.#registry;
    if (this.#unwatch || registry.closing || !registry.findPort(replicasPort)) return;
    this.#unwatch = registry.findPort(storePort)?.watch(PREFIX, () => void this.#look());
    await this.#look();
  }

  /** Resolves once all that was stored before the call has been applied. */
  sync(): Promise<void> {
    // `start` makes up for it.
    if (!this.#unwatch) return Promise.resolve();
    return (this.#waiting ??= this.#inTurn(() => {
      this.#waiting = undefined;
      return this.#registry.closing ? undefined : this.#catchUp();
    }));
  }

  stop(): void {
    this.#unwatch?.();
    this.#cancelLook?.();
  }

  async #look(): Promise<void> {
    const registry = this.#registry;
    let nextMs = LOOK_EVERY_MS;
    try {
      await this.sync();
      this.#lastProblem = undefined;
    } catch (error) {
      nextMs = RETRY_MS;
      const problem = `Other replicas' changes to plugins were not read: ${messageOf(error)}`;
      // The store reports its own outage.
      const isNews = problem !== this.#lastProblem && !isStoreOutage(error);
      if (isNews && !registry.closing) registry.logger.error(problem);
      this.#lastProblem = problem;
    }
    this.#cancelLook?.();
    if (!registry.closing) this.#cancelLook = registry.clock.after(nextMs, () => void this.#look());
  }
}
