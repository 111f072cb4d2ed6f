import { ignore, type MaybePromise, settlesWithin } from "../async.js";
import type { Environment } from "../environment.js";
import { messageOf } from "../errors.js";
import type { HostConfig } from "../plugins/types.js";
import { defineSlot, type Slot } from "../slot.js";
import type { PluginGeneration } from "./generation.js";
import type { OpenHold } from "./hold.js";
import type { Hold } from "./types.js";

/** Something that runs while its plugin serves and may own a port or a lock. */
export interface Service {
  /** Names the service in messages, and matches it with its successor on a reload. */
  readonly label: string;
  /** Lower starts first and stops last. The default is 0, and ties keep registration order. */
  readonly order?: number;
  /** Calls made with `caller` never park. */
  start(caller: Hold): MaybePromise<unknown>;
  /** Runs at most once per start, after that start has settled, even if it failed. */
  stop(caller: Hold): MaybePromise<unknown>;
  /** Whether a change of the host config needs the service stopped and started again. */
  restartsOn?(previous: HostConfig, next: HostConfig): boolean;
}

/** A plugin with an entry here is handed over on reload, instead of overlapping. */
export const serviceSlot: Slot<Service> = defineSlot("service", {
  compare: (a, b) => (a.value.order ?? 0) - (b.value.order ?? 0),
});

/** Starts and stops the services of one generation. */
export class ServiceRunner {
  /** The labels of services whose last start failed. */
  readonly failing = new Set<string>();
  /** Resolves once a retired generation's services have been stopped. */
  stopped: Promise<void> | undefined;
  /** The services that are started, each with the host config it was started under. */
  readonly #started = new Map<Service, HostConfig>();
  /** Each service's latest start or stop, which the next one waits for even if it is overdue. */
  readonly #latest = new Map<Service, Promise<unknown>>();
  readonly #env: Environment;
  readonly #generation: PluginGeneration;
  #changes = 0;

  constructor(env: Environment, generation: PluginGeneration) {
    this.#env = env;
    this.#generation = generation;
  }

  get changing(): boolean {
    return this.#changes > 0;
  }

  /** Only a full load runs services. */
  all(): Service[] {
    if (this.#generation.mode !== "full" || !this.#env.startServices) return [];
    return this.#generation.entries(serviceSlot).map((entry) => entry.value);
  }

  /** The started services that ask to be restarted under the config as it is now. */
  outdated(): Service[] {
    const { config } = this.#env;
    return this.all().filter((service) => {
      const startedUnder = this.#started.get(service) ?? config;
      return startedUnder !== config && service.restartsOn?.(startedUnder, config);
    });
  }

  /** Gives the reason for each start that failed, by label. A failure never halts the rest. */
  async start(services = this.all()): Promise<Map<string, string>> {
    const failures = new Map<string, string>();
    for (const service of services) {
      if (this.#generation.retired) break;
      this.#started.set(service, this.#env.config);
      if (this.failing.delete(service.label)) this.#forgetFailures(service);
      const failure = await this.#change(service, "start", this.#env.limits.startMs);
      if (failure === undefined) continue;
      this.failing.add(service.label);
      failures.set(service.label, failure);
    }
    return failures;
  }

  async stop(services = this.all()): Promise<void> {
    for (const service of services.toReversed()) {
      if (!this.#started.delete(service)) continue;
      await this.#change(service, "stop", this.#env.limits.stopMs);
    }
  }

  stopWhenDrained(): void {
    if (this.#started.size > 0) this.stopped = this.#drainAndStop();
  }

  #forgetFailures({ label }: Service): void {
    this.#generation.retract(({ code, field }) => code === "SERVICE_FAILED" && field === label);
  }

  async #drainAndStop(): Promise<void> {
    const hold = this.#hold("services");
    while (this.#generation.calls > 0) await this.#generation.drained();
    await this.stop();
    void hold.release();
  }

  async #change(
    service: Service,
    verb: "start" | "stop",
    limitMs: number,
  ): Promise<string | undefined> {
    const hold = this.#hold(`${verb} ${service.label}`);
    let failure: string | undefined;
    const fail = (reason: string): void => {
      failure = `${service.label} failed to ${verb}: ${reason}`;
      this.#generation.report({
        level: "error",
        code: "SERVICE_FAILED",
        field: service.label,
        message: failure,
      });
    };

    const change = (this.#latest.get(service) ?? Promise.resolve())
      .then(() => service[verb](hold))
      .then(ignore, (error: unknown) => fail(messageOf(error)));
    this.#latest.set(service, change);
    hold.track(change);

    this.#changes++;
    const settled = await settlesWithin(change, limitMs, this.#env.clock);
    this.#changes--;
    if (!settled) fail(`it is still running after ${limitMs} ms.`);
    void hold.release();
    return failure;
  }

  /** Not `generation.hold`, since services also stop after retirement. */
  #hold(label: string): OpenHold {
    const { generations } = this.#generation;
    const hold = this.#env.ledger.open(generations, label, { background: true });
    hold.forService = true;
    return hold;
  }
}
