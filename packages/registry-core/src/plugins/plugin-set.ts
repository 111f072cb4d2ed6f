import { ignore, oneAtATime } from "../async.js";
import { hostClosing } from "../calls/admission.js";
import { keepDiagnostic } from "../diagnostics.js";
import type { Environment } from "../environment.js";
import { waitForCleanup } from "../lifetime/cleanup-wait.js";
import type { PluginGeneration } from "../lifetime/generation.js";
import type { RetireReason } from "../lifetime/teardown.js";
import type { CleanupOptions, CleanupReport } from "../lifetime/types.js";
import { NameMap } from "../name-map.js";
import { handOver, restartOutdated, startSuccessor, waitForPredecessors } from "./handover.js";
import type { LoadError } from "./load-error.js";
import { PluginRecord } from "./plugin-record.js";
import { rollBack, stage } from "./staging.js";
import type { PluginSource, PluginStatus, RegistrationMode } from "./types.js";

export interface PluginSetOptions {
  readonly mode: RegistrationMode;
  readonly ownership: "managed" | "owned";
  /** Called after anything that changes what is published or which plugins have failed. */
  onChange(pluginId: string): void;
}

/** The plugins of one registry: loads, replaces and unloads them. */
export class PluginSet {
  readonly #records = new NameMap<PluginRecord>();
  readonly #inHandoverTurn = oneAtATime();
  readonly #env: Environment;
  readonly #options: PluginSetOptions;
  #nextPosition = 0;

  constructor(env: Environment, options: PluginSetOptions) {
    this.#env = env;
    this.#options = options;
  }

  get(id: string): PluginRecord | undefined {
    return this.#records.get(id);
  }

  inLoadOrder(): PluginRecord[] {
    return this.#records.values().sort((a, b) => a.position - b.position);
  }

  load(source: PluginSource): Promise<PluginStatus> {
    const record = this.get(source.id) ?? this.#addRecord(source);
    const load = (): Promise<PluginStatus> => this.#load(record, source);
    return record.changes.push(() => this.#env.admission.observer?.load(record.id, load) ?? load());
  }

  async unload(id: string, options?: CleanupOptions): Promise<CleanupReport> {
    const record = this.get(id);
    if (!record) return { pending: [], failures: [] };

    let retired: PluginGeneration[] = [];
    const unload = async (): Promise<PluginStatus> => {
      // The calls that a restart has parked were accepted, so they run first.
      while (record.restarting) await record.restarting;
      record.failure = undefined;
      this.withdraw(record, "disable");
      retired = [...record.retired];
      this.#options.onChange(id);
      return record.status();
    };
    // A load that supersedes this change reports its own failure.
    await record.changes.push(unload).catch(ignore);
    return waitForCleanup(this.#env, retired, options);
  }

  /**
   * Unpublishes and retires the active generation, and publishes `successor` if there is one.
   * It is one synchronous step, so that no call sees both generations or neither.
   */
  withdraw(record: PluginRecord, reason: RetireReason, successor?: PluginGeneration): void {
    const { tables, derived } = this.#env;
    const generation = record.active;
    if (generation) for (const part of generation.slots.values()) tables.remove(generation, part);
    if (successor) for (const part of successor.slots.values()) tables.add(successor, part);
    record.active = successor;
    derived.dropAll();
    if (!generation) return;

    record.retired.add(generation);
    void generation.disposed.then(() => {
      record.retired.delete(generation);
      this.#forgetIfGone(record);
    });
    // Last, since it calls listeners, which may look the plugin up.
    generation.retire(generation.ownership === "managed" ? reason : undefined);
  }

  async restartServices(record: PluginRecord): Promise<void> {
    // A load that is under way may already have started its services under the old config.
    if (!record.changes.running && !record.active?.services.outdated().length) return;
    await this.#inHandoverTurn(async () => {
      if (!record.active || this.#env.admission.closed) return;
      const restart = restartOutdated(this.#env, record.active);
      const over = (): void => (record.restarting = undefined);
      record.restarting = restart.then(over, over);
      await restart;
    });
  }

  async #load(record: PluginRecord, source: PluginSource): Promise<PluginStatus> {
    if (this.#env.admission.closed) throw hostClosing();
    let next: PluginGeneration | undefined;
    try {
      next = await stage(this.#env, source, {
        position: record.position,
        mode: this.#options.mode,
        ownership: this.#options.ownership,
        onLateDiagnostic: (diagnostic) => keepDiagnostic(record.lateDiagnostics, diagnostic),
      });
      await this.#activate(record, next);
      return record.status();
    } catch (cause) {
      const error = next ? await rollBack(this.#env, next, cause) : (cause as LoadError);
      const manifest = next?.plugin.manifest ?? source.manifest;
      record.failure = { manifest, diagnostics: error.diagnostics };
      this.#options.onChange(record.id);
      throw error;
    }
  }

  async #activate(record: PluginRecord, next: PluginGeneration): Promise<void> {
    const previous = record.active;
    const choice = next.plugin.manifest?.reload;
    const hasServices = [previous, next].some((it) => it && it.services.all().length > 0);
    const publish = (): void => this.#publish(record, next);
    if (this.#env.admission.closed) throw hostClosing();
    if (!hasServices && choice !== "handover") return publish();

    await this.#inHandoverTurn(async () => {
      if (this.#env.admission.closed) throw hostClosing();
      // Before any service starts, since one whose id has been taken meanwhile must not run.
      this.#dropConflicts(next);
      if (choice !== "overlap") await waitForPredecessors(this.#env, [...record.retired]);
      if (previous && choice !== "overlap") return handOver(this.#env, previous, next, publish);
      await startSuccessor(previous, next);
      publish();
    });
  }

  #publish(record: PluginRecord, next: PluginGeneration): void {
    // Closing gave up waiting for this load and has retired it.
    if (next.retired) throw hostClosing();
    this.#dropConflicts(next);
    record.failure = undefined;
    record.lateDiagnostics = [];
    next.activate({ published: true });
    this.withdraw(record, "restart", next);
    this.#options.onChange(record.id);
  }

  #dropConflicts(generation: PluginGeneration): void {
    for (const { slot, entries, byKey } of generation.slots.values()) {
      for (const entry of entries) {
        const problem = this.#env.tables.conflict(slot, entry);
        if (!problem) continue;
        entries.delete(entry);
        if (entry.key !== undefined) byKey.delete(entry.key);
        generation.report({ ...problem, level: "error", registrar: entry.registrar });
      }
    }
  }

  #addRecord({ id, position = this.#nextPosition }: PluginSource): PluginRecord {
    this.#nextPosition = Math.max(this.#nextPosition, position + 1);
    const record: PluginRecord = new PluginRecord(id, position, () => this.#forgetIfGone(record));
    this.#records.set(id, record);
    return record;
  }

  #forgetIfGone(record: PluginRecord): void {
    if (!record.isGone || this.get(record.id) !== record) return;
    this.#records.delete(record.id);
    this.#env.derived.dropAll();
  }
}
