import type { CallOptions, Work } from "./calls/call.js";
import type { ChainStep } from "./calls/chain.js";
import type { Contract } from "./contract.js";
import type { Diagnostic } from "./diagnostics.js";
import type {
  CleanupOptions,
  CleanupReport,
  Generation,
  GenerationInfo,
  HoldInfo,
  Lease,
  Selection,
} from "./lifetime/types.js";
import type { Limits } from "./limits.js";
import type { Unsubscribe } from "./listeners.js";
import type { Observer } from "./observer.js";
import type { Broadcast, Operation } from "./operation.js";
import type {
  HostConfig,
  Plugin,
  PluginOptions,
  PluginStatus,
  RegistrationMode,
} from "./plugins/types.js";
import type { Clock } from "./ports/clock.js";
import type { Log, Logger } from "./ports/log.js";
import type { Port, ProvidedPort } from "./ports/port.js";
import type { Secrets } from "./secrets.js";
import type { Entry, Slot, View } from "./slot.js";

export interface RegistryOptions {
  contracts: readonly Contract[];
  ports?: readonly ProvidedPort[];
  /** Plugins see it as `api.config`, so it must hold no gateway tokens. */
  config?: HostConfig;
  /** By default nothing is logged; problems are still kept as diagnostics. */
  log?: Log;
  clock?: Clock;
  limits?: Partial<Limits>;
  /** What `api.resolvePath` puts in place of `~`. By default, the user's home. */
  homeDir?: string;
  /** Only `full`, the default, starts services. */
  mode?: RegistrationMode;
  /** `false` starts none even then, for a command that needs all that a full load registers. */
  startServices?: boolean;
  /** `owned` makes a private registry for one command or inspection, instead of a running host. */
  ownership?: "managed" | "owned";
}

export interface OpenOptions extends PluginOptions {
  /** Names the first hold. */
  label?: string;
  /** `discovery` by default. Services never start in a generation that is not published. */
  mode?: RegistrationMode;
  ownership?: "owned" | "raw";
}

export interface Registry extends AsyncDisposable {
  /**
   * Loads a plugin, or replaces the one with its id, and resolves once it is published.
   * On a `LoadError` the generation that was serving still is. `options` describe a definition;
   * a source describes itself.
   */
  load(plugin: Plugin, options?: PluginOptions): Promise<PluginStatus>;
  /** Withdraws a plugin, after any change under way, and waits for its disposal within the grace period. */
  unload(pluginId: string, options?: CleanupOptions): Promise<CleanupReport>;
  /** Loads a private generation that is never published. An owned one ends with its last hold. */
  open(plugin: Plugin, options?: OpenOptions): Promise<Lease>;
  /** Stops admission, drains, and disposes every plugin in reverse load order. */
  close(options?: CleanupOptions): Promise<CleanupReport>;
  /** True from the call of `close` on, which is some time before contracts are stopped. */
  readonly closing: boolean;

  /**
   * Runs `work` under one hold on all that `select` picks. During a handover the call parks and
   * `select` runs again afterwards, so it must only read; it throws if there is nothing to call.
   */
  run<S extends Selection, R>(select: () => S, options: CallOptions, work: Work<S, R>): Promise<R>;
  /** Visits a slot's entries in order, under one hold, until a step gives a result. */
  chain<T, R>(slot: Slot<T>, options: CallOptions, step: ChainStep<T, R>): Promise<R | undefined>;
  view<T>(slot: Slot<T>): View<T>;
  /** `pluginId` is needed for a slot whose keys are private to each plugin. */
  lookup<T>(slot: Slot<T>, key: string, pluginId?: string): Entry<T> | undefined;
  /** Caches what `build` computes from slots, statuses or the config, until one of them changes. */
  derive<T>(build: () => T): () => T;
  /** The generation of a plugin that is serving. */
  generation(pluginId: string): Generation | undefined;

  /** The host's side of a contract. */
  get<Service>(contract: Contract<unknown, Service>): Service;
  /** Throws `PORT_MISSING` if nothing provides it. */
  port<T>(port: Port<T>): T;
  findPort<T>(port: Port<T>): T | undefined;
  /** Every contract's operations. Not for use during a contract's `setup`. */
  operations(): readonly Operation[];
  /** Every contract's `events`. */
  events(): readonly string[];
  broadcast(broadcast: Broadcast): void;
  onBroadcast(listener: (broadcast: Broadcast) => void): Unsubscribe;

  /** Grows with every load, failed load and unload. */
  readonly revision: number;
  onChange(listener: (pluginId: string) => void): Unsubscribe;
  /** Sets the one observer of calls, loads and drains, or removes it. */
  observe(observer: Observer | undefined): void;
  /** In load order. A plugin that is unloaded and disposed is forgotten. */
  plugins(): PluginStatus[];
  status(pluginId: string): PluginStatus | undefined;
  /** Every generation that is not yet disposed, with its open holds. */
  generations(): GenerationInfo[];
  openHolds(): HoldInfo[];
  /** Charges a diagnostic to its plugin's serving generation or, without one, only logs it. */
  report(diagnostic: Diagnostic): void;

  readonly config: HostConfig;
  /** Replaces the live config, and restarts the services that ask for it. */
  updateConfig(config: HostConfig): Promise<void>;
  readonly clock: Clock;
  readonly logger: Logger;
  readonly secrets: Secrets;
}
