import { ignore } from "./async.js";
import { Admission, hostClosing } from "./calls/admission.js";
import type { CallOptions, Work } from "./calls/call.js";
import type { ChainStep } from "./calls/chain.js";
import type { Contract } from "./contract.js";
import { ContractSet, missingPort } from "./contract-set.js";
import { DerivedValues } from "./derived.js";
import { type Diagnostic, formatDiagnostic, problemOf } from "./diagnostics.js";
import type { Environment } from "./environment.js";
import { DisposalError, messageOf } from "./errors.js";
import { HoldLedger } from "./lifetime/hold.js";
import { leaseOf } from "./lifetime/lease.js";
import type {
  CleanupOptions,
  CleanupReport,
  Generation,
  GenerationInfo,
  HoldInfo,
  Lease,
  Selection,
} from "./lifetime/types.js";
import { limitsOf } from "./limits.js";
import { Listeners, type Unsubscribe } from "./listeners.js";
import type { Observer } from "./observer.js";
import type { Broadcast, Operation } from "./operation.js";
import { PluginSet } from "./plugins/plugin-set.js";
import { rollBack, sourceOf, stage } from "./plugins/staging.js";
import type { HostConfig, Plugin, PluginOptions, PluginStatus } from "./plugins/types.js";
import { type Clock, systemClock } from "./ports/clock.js";
import { type Log, type Logger, loggerFor, safeLog } from "./ports/log.js";
import type { Port } from "./ports/port.js";
import type { OpenOptions, Registry, RegistryOptions } from "./registry-types.js";
import { createSecrets, type Secrets } from "./secrets.js";
import { shutDown } from "./shutdown.js";
import type { Entry, Slot, View } from "./slot.js";
import { SlotTables } from "./slot-tables.js";

export function createRegistry(options: RegistryOptions): Registry {
  return new PluginRegistry(options);
}

class PluginRegistry implements Registry {
  revision = 0;
  readonly clock: Clock;
  readonly logger: Logger;
  readonly secrets: Secrets = createSecrets();
  readonly #env: Environment;
  readonly #plugins: PluginSet;
  readonly #changes = new Listeners<string>((error) => this.logger.error(messageOf(error)));
  readonly #broadcasts = new Listeners<Broadcast>((error) => this.logger.error(messageOf(error)));
  #closing: Promise<CleanupReport> | undefined;

  constructor(options: RegistryOptions) {
    const { clock = systemClock, log: write, mode = "full", ownership = "managed" } = options;
    const limits = limitsOf(options.limits);
    const ledger = new HoldLedger(clock);
    const log: Log = write ? safeLog(write, this.secrets) : ignore;

    this.clock = clock;
    this.logger = loggerFor(log);
    this.#env = {
      clock,
      log,
      limits,
      ledger,
      secrets: this.secrets,
      homeDir: options.homeDir,
      startServices: options.startServices ?? true,
      tables: new SlotTables(),
      derived: new DerivedValues(),
      admission: new Admission(ledger, limits.maxParked),
      contracts: new ContractSet(options.contracts, options.ports ?? [], this),
      live: new Set(),
      config: options.config ?? {},
      lastGenerationId: 0,
    };
    const onChange = (pluginId: string): void => this.#changed(pluginId);
    this.#plugins = new PluginSet(this.#env, { mode, ownership, onChange });
    this.#env.contracts.all();
  }

  get config(): HostConfig {
    return this.#env.config;
  }

  get closing(): boolean {
    return this.#env.admission.closed;
  }

  async load(plugin: Plugin, options?: PluginOptions): Promise<PluginStatus> {
    return this.#plugins.load(sourceOf(plugin, options));
  }

  unload(pluginId: string, options?: CleanupOptions): Promise<CleanupReport> {
    return this.#plugins.unload(pluginId, options);
  }

  async open(plugin: Plugin, options: OpenOptions = {}): Promise<Lease> {
    const { label = "open", mode = "discovery", ownership = "owned" } = options;
    const env = this.#env;
    const generation = await stage(env, sourceOf(plugin, options), {
      position: Infinity,
      mode,
      ownership,
    });
    if (env.admission.closed) throw await rollBack(env, generation, hostClosing());
    generation.activate({ published: false });
    return leaseOf(generation, generation.hold(label));
  }

  close(options: CleanupOptions = {}): Promise<CleanupReport> {
    this.#closing ??= shutDown(this.#env, this.#plugins, options);
    return this.#closing;
  }

  async [Symbol.asyncDispose](): Promise<void> {
    const { failures } = await this.close();
    if (failures.length > 0) throw new DisposalError(failures);
  }

  run<S extends Selection, R>(select: () => S, options: CallOptions, work: Work<S, R>): Promise<R> {
    return this.#env.admission.admit(select, options, (call, picked) => call.start(picked, work));
  }

  chain<T, R>(slot: Slot<T>, options: CallOptions, step: ChainStep<T, R>): Promise<R | undefined> {
    const select = (): View<T> => this.view(slot);
    return this.#env.admission.admit(select, options, (call, view) => call.startChain(view, step));
  }

  view<T>(slot: Slot<T>): View<T> {
    return this.#env.tables.view(slot);
  }

  lookup<T>(slot: Slot<T>, key: string, pluginId?: string): Entry<T> | undefined {
    return this.#env.tables.lookup(slot, key, pluginId);
  }

  derive<T>(build: () => T): () => T {
    return this.#env.derived.define(build);
  }

  generation(pluginId: string): Generation | undefined {
    return this.#plugins.get(pluginId)?.active;
  }

  get<Service>(contract: Contract<unknown, Service>): Service {
    return this.#env.contracts.instance(contract.name).service as Service;
  }

  port<T>(port: Port<T>): T {
    const implementation = this.findPort(port);
    if (implementation === undefined) throw missingPort(port, "This host");
    return implementation;
  }

  findPort<T>(port: Port<T>): T | undefined {
    return this.#env.contracts.findPort(port);
  }

  operations(): readonly Operation[] {
    return this.#env.contracts.all().flatMap(({ operations = [] }) => operations);
  }

  events(): readonly string[] {
    return this.#env.contracts.all().flatMap(({ events = [] }) => events);
  }

  broadcast(broadcast: Broadcast): void {
    this.#broadcasts.emit(broadcast);
  }

  onBroadcast(listener: (broadcast: Broadcast) => void): Unsubscribe {
    return this.#broadcasts.add(listener);
  }

  onChange(listener: (pluginId: string) => void): Unsubscribe {
    return this.#changes.add(listener);
  }

  observe(observer: Observer | undefined): void {
    this.#env.admission.observer = observer;
  }

  plugins(): PluginStatus[] {
    return this.#plugins.inLoadOrder().map((record) => record.status());
  }

  status(pluginId: string): PluginStatus | undefined {
    return this.#plugins.get(pluginId)?.status();
  }

  generations(): GenerationInfo[] {
    const rows = new Map<number, GenerationInfo>();
    for (const { id, state, plugin } of this.#env.live) {
      rows.set(id, {
        pluginId: plugin.id,
        generation: id,
        state,
        digest: plugin.digest,
        holds: [],
      });
    }
    for (const hold of this.openHolds()) rows.get(hold.generation)?.holds.push(hold);
    return [...rows.values()];
  }

  openHolds(): HoldInfo[] {
    return this.#env.ledger.list();
  }

  report(diagnostic: Diagnostic): void {
    const { level, pluginId } = diagnostic;
    const generation = pluginId === undefined ? undefined : this.generation(pluginId);
    if (generation) generation.report(diagnostic);
    else this.#env.log(level, formatDiagnostic(diagnostic), pluginId);
  }

  async updateConfig(config: HostConfig): Promise<void> {
    this.#env.config = config;
    this.#env.derived.dropAll();
    for (const record of this.#plugins.inLoadOrder()) {
      try {
        await this.#plugins.restartServices(record);
      } catch (error) {
        this.report({ ...problemOf(error, "SERVICE_FAILED"), level: "error", pluginId: record.id });
      }
    }
  }

  #changed(pluginId: string): void {
    this.revision++;
    this.#env.derived.dropAll();
    this.#changes.emit(pluginId);
  }
}
