import { type Caller, messageOf } from "@holdfast/registry-core";
import { SWEEP_EVERY_MS } from "../background.js";
import type { Environment } from "../environment.js";
import { LEASE_TTL_MS } from "./leases.js";
import { removeRuntime } from "./removal.js";
import { isRemoving, readRow, readRows, type Row, rowKey, type StoredRow } from "./rows.js";
import type { WarmRuntimes } from "./warm.js";

const HOUR_MS = 3_600_000;

/** Removes runtimes that are past a limit, and never one that a process has open. */
export class Pruner {
  /** The sweep that the last request began. Never rejects. */
  sweeping: Promise<void> = Promise.resolve();
  readonly #env: Environment;
  readonly #warm: WarmRuntimes;
  #sweptAt = -Infinity;
  #listing: Promise<void> = Promise.resolve();
  /** What the sweep has yet to finish, by row. */
  readonly #removals = new Map<string, () => Promise<void>>();

  constructor(env: Environment, warm: WarmRuntimes) {
    this.#env = env;
    this.#warm = warm;
  }

  async expired(): Promise<StoredRow[]> {
    return (await readRows(this.#env.store)).filter(({ row }) => this.#isExpired(row));
  }

  /** Gives whether the runtime was removed. */
  async remove({ key, row }: StoredRow, caller?: Caller): Promise<boolean> {
    const own = this.#warm.of(row);
    if (!own.every(({ isIdle }) => isIdle)) return false;
    await Promise.all(own.map((runtime) => runtime.cool()));
    const current = await readRow(this.#env.store, key);
    if (!current || !this.#isExpired(current.row)) return false;
    return removeRuntime(this.#env, current, { onlyIfUnused: true, caller });
  }

  /** The runtimes that any replica can remove, or those that are on one machine. */
  async periodically(part: "shared" | "local"): Promise<void> {
    for (const stored of await this.expired()) {
      if (this.#env.registry.closing) return;
      if (part !== (stored.row.onOneMachine ? "local" : "shared")) continue;
      const name = `The sandbox "${stored.row.runtimeId}"`;
      await this.remove(stored).catch((error: unknown) => this.#log(name, error));
    }
  }

  /** Starts a sweep if one is due. A request waits for the removal of its own runtime only. */
  async beforeRequest(backendId: string, scopeKey: string, caller?: Caller): Promise<void> {
    const now = this.#env.registry.clock.elapsed();
    if (now - this.#sweptAt >= SWEEP_EVERY_MS && this.#removals.size === 0) {
      this.#sweptAt = now;
      this.#listing = this.#plan(caller).catch((error: unknown) => this.#log("Sandboxes", error));
      this.sweeping = this.#sweep();
    }
    await this.#listing;
    if (this.#removals.size > 0) await this.#removals.get(rowKey(backendId, scopeKey))?.();
  }

  async #plan(caller: Caller | undefined): Promise<void> {
    for (const stored of await this.expired()) {
      const remove = async (): Promise<void> => {
        const name = `The sandbox "${stored.row.runtimeId}"`;
        await this.remove(stored, caller).catch((error: unknown) => this.#log(name, error));
        this.#removals.delete(stored.key);
      };
      let removal: Promise<void> | undefined;
      this.#removals.set(stored.key, () => (removal ??= remove()));
    }
  }

  async #sweep(): Promise<void> {
    await this.#listing;
    for (const remove of this.#removals.values()) {
      if (this.#env.registry.closing) return;
      await remove();
    }
  }

  #isExpired(row: Row): boolean {
    // A removal that failed or was cut off blocks its scope until it is finished.
    if (isRemoving(row)) return true;
    const { idleHours, maxAgeDays } = this.#env.configOf(row.agentId).prune;
    const now = this.#env.registry.clock.now();
    // Its replica died or gave up. One that is still at work on it has it in use.
    const isHalfMade = row.state === "pending" && now - row.lastUsedAtMs > LEASE_TTL_MS;
    if (isHalfMade && this.#env.disk.hasOthers) return true;
    const isPast = (since: number, hours: number): boolean =>
      hours > 0 && now - since > hours * HOUR_MS;
    return isPast(this.#warm.lastUseOf(row), idleHours) || isPast(row.createdAtMs, maxAgeDays * 24);
  }

  #log(what: string, error: unknown): void {
    this.#env.registry.logger.warn(`${what} could not be pruned: ${messageOf(error)}`);
  }
}
