import { type Generation, type Hold, messageOf } from "@holdfast/registry-core";
import type { Environment } from "../environment.js";
import type { Backend } from "../registrations/built-ins.js";
import { provision, type Provisioned, type Target } from "./provision.js";
import { isCurrent, type Row, updateRow } from "./rows.js";

/** How long a handle serves new requests before its factory is asked again. */
export const WARM_MS: number = 5 * 60_000;

/** A provisioned runtime, which requests share without touching the store or the backend. */
export class WarmRuntime {
  readonly provisioned: Provisioned;
  readonly backend: Backend;
  /** Stored when it cools, since a write for each command would cost more than the command. */
  lastUsedAtMs: number;
  isWarm = true;
  readonly #env: Environment;
  readonly #stopWatching: (() => void)[];
  readonly #onEnd: () => void;
  #users = 0;
  #ended: Promise<void> | undefined;

  constructor(env: Environment, provisioned: Provisioned, backend: Backend, onEnd: () => void) {
    this.#env = env;
    this.provisioned = provisioned;
    this.backend = backend;
    this.lastUsedAtMs = provisioned.row.lastUsedAtMs;
    this.#onEnd = onEnd;
    this.#stopWatching = [env.registry.clock.after(WARM_MS, () => void this.cool())];
  }

  get isIdle(): boolean {
    return this.#users === 0;
  }

  coolWith(generations: readonly Generation[]): void {
    for (const it of generations) this.#stopWatching.push(it.onRetired(() => void this.cool()));
  }

  enter(): void {
    this.#users++;
    this.lastUsedAtMs = this.#env.registry.clock.now();
  }

  async leave(): Promise<void> {
    this.#users--;
    this.lastUsedAtMs = this.#env.registry.clock.now();
    if (!this.isWarm) await this.cool();
  }

  /** Takes no new users, and ends with the last one. Never rejects. */
  async cool(): Promise<void> {
    this.isWarm = false;
    for (const stop of this.#stopWatching.splice(0)) stop();
    if (this.isIdle) await (this.#ended ??= this.#end());
  }

  async #end(): Promise<void> {
    const { key, row, use } = this.provisioned;
    const { lastUsedAtMs } = this;
    const change = (found: Row | undefined): Row | undefined =>
      isCurrent(found, row) && found.lastUsedAtMs < lastUsedAtMs
        ? { ...found, lastUsedAtMs }
        : undefined;
    await updateRow(this.#env, { key, change }).catch((error: unknown) => {
      this.#env.registry.logger.warn(`A sandbox's last use was not stored: ${messageOf(error)}`);
    });
    await use[Symbol.asyncDispose]();
    this.#onEnd();
  }
}

export class WarmRuntimes {
  /** Those that have cooled but still have users, too. */
  readonly all: Set<WarmRuntime> = new Set();
  readonly #env: Environment;
  readonly #byRequest = new Map<string, WarmRuntime>();
  readonly #provisioning = new Map<string, Promise<WarmRuntime>>();

  constructor(env: Environment) {
    this.#env = env;
  }

  /** The caller must `leave` it. `hold` is on the backend's plugin. */
  async enter(target: Target, hold: Hold): Promise<WarmRuntime> {
    const owners = hold.generations.map(({ id }) => id);
    const request = JSON.stringify([owners, target.scopeKey, target.agentWorkspaceDir, target.cfg]);
    const known = this.#byRequest.get(request);
    if (known && isUsable(known, target)) {
      known.enter();
      return known;
    }
    void known?.cool();

    const underWay = this.#provisioning.get(request);
    if (underWay) return underWay.then(() => this.enter(target, hold));
    const provisioning = this.#provision(request, target, hold.generations);
    this.#provisioning.set(request, provisioning);
    return provisioning;
  }

  async coolAll(): Promise<void> {
    await Promise.all([...this.all].map((runtime) => runtime.cool()));
  }

  of({ reservation }: Row): WarmRuntime[] {
    return [...this.all].filter(({ provisioned }) => provisioned.row.reservation === reservation);
  }

  lastUseOf(row: Row): number {
    const warm = row.superseded ? [] : this.of(row);
    return Math.max(row.lastUsedAtMs, ...warm.map(({ lastUsedAtMs }) => lastUsedAtMs));
  }

  async #provision(
    request: string,
    target: Target,
    owners: readonly Generation[],
  ): Promise<WarmRuntime> {
    try {
      const provisioned = await provision(this.#env, target);
      const runtime: WarmRuntime = new WarmRuntime(this.#env, provisioned, target.backend, () => {
        this.all.delete(runtime);
        if (this.#byRequest.get(request) === runtime) this.#byRequest.delete(request);
      });
      this.all.add(runtime);
      this.#byRequest.set(request, runtime);
      runtime.enter();
      runtime.coolWith(owners);
      return runtime;
    } finally {
      this.#provisioning.delete(request);
    }
  }
}

function isUsable({ isWarm, backend, provisioned: { use } }: WarmRuntime, target: Target): boolean {
  return isWarm && backend === target.backend && use.isHeld() && use.isCurrent();
}
