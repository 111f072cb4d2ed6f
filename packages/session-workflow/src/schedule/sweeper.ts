import { jobsPort, type Registry, storePort, type Unsubscribe } from "@holdfast/registry-core";
import type { Firing } from "./firing.js";
import type { JobRef, JobStore } from "./job-store.js";
import { jobsTimer } from "./jobs-timer.js";
import { clockTimer, type ScheduleTimer, scheduleTimerPort } from "./timer.js";

/** Nothing announces a new config, a step of the wall clock or another process's death. */
const CHECK_EVERY_MS = 5_000;
/** A queued wake may go to a host that dies, or that does not serve the job's plugin. */
const OVERDUE_MS = 5_000;

/** `check` also takes up the claims that others left. */
type Cause = "change" | "wake" | "check";

export interface SweeperParts {
  registry: Registry;
  jobs: JobStore;
  firing: Firing;
  syncHeartbeat: () => Promise<void>;
  mayFire: (job: JobRef) => boolean;
  onError: (error: unknown) => void;
}

/** Finds the jobs that are due, one sweep at a time, and sets the timer for the next. */
export class Sweeper {
  state: "new" | "started" | "stopped" = "new";
  readonly #parts: SweeperParts;
  #timer: ScheduleTimer | undefined;
  /** How long a due time is left to the timer, before any sweep fires it. */
  #leftToTimerMs = 0;
  #subscriptions: Unsubscribe[] = [];
  #cancelCheck: (() => void) | undefined;
  #latest = Promise.resolve();
  /** The sweep that is asked for and has not begun. Further requests join it. */
  #waiting: Set<Cause> | undefined;

  constructor(parts: SweeperParts) {
    this.#parts = parts;
  }

  async start(): Promise<void> {
    if (this.state !== "new") return;
    this.state = "started";
    const { registry, jobs } = this.#parts;
    this.#timer = this.#chooseTimer();
    this.#subscriptions = [
      jobs.onDueChange(() => void this.#request("change")),
      registry.onChange(() => void this.#request("change")),
    ];
    await this.#timer.start(() => this.#request("wake"));
    await this.#check();
  }

  async stop(): Promise<void> {
    this.state = "stopped";
    this.#cancelCheck?.();
    for (const unsubscribe of this.#subscriptions) unsubscribe();
    await this.#latest;
    await this.#timer?.stop();
  }

  #chooseTimer(): ScheduleTimer {
    const { registry } = this.#parts;
    const given = registry.findPort(scheduleTimerPort);
    const queue = registry.findPort(jobsPort);
    if (given || !queue) return given ?? clockTimer(registry.clock);
    this.#leftToTimerMs = OVERDUE_MS;
    return jobsTimer(queue, registry.port(storePort), registry.clock);
  }

  #check(): Promise<void> {
    if (this.state !== "started") return this.#latest;
    this.#cancelCheck = this.#parts.registry.clock.after(CHECK_EVERY_MS, () => void this.#check());
    return this.#request("check");
  }

  #request(cause: Cause): Promise<void> {
    if (this.#waiting) {
      this.#waiting.add(cause);
      return this.#latest;
    }
    const waiting = new Set([cause]);
    this.#waiting = waiting;
    this.#latest = this.#latest.then(async () => {
      this.#waiting = undefined;
      if (this.state === "started") await this.#sweep(waiting).catch(this.#parts.onError);
    });
    return this.#latest;
  }

  async #sweep(causes: ReadonlySet<Cause>): Promise<void> {
    const { registry, jobs, firing, syncHeartbeat } = this.#parts;
    await syncHeartbeat();
    if (causes.has("check")) await this.#forEach(await jobs.running(), (id) => firing.resume(id));

    const until = registry.clock.now() - (causes.has("wake") ? 0 : this.#leftToTimerMs);
    await this.#forEach(await jobs.dueBy(until), (id) => firing.fireIfDue(id));
    const next = await jobs.firstDueAfter(until);
    if (next !== undefined) await this.#timer?.wakeAt(next);
  }

  async #forEach(refs: JobRef[], step: (jobId: string) => Promise<unknown>): Promise<void> {
    const { mayFire, onError } = this.#parts;
    for (const ref of refs) {
      if (this.state === "started" && mayFire(ref)) await step(ref.id).catch(onError);
    }
  }
}
