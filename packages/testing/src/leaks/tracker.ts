import { executionAsyncResource } from "node:async_hooks";
import { realpathSync } from "node:fs";
import { sep } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { PluginSource } from "@holdfast/registry-core";
import { type Leak, remedyFor } from "./leak.js";
import { isPluginsDoing, type Origin, originOf, type Owners } from "./origin.js";
import { observe } from "./probes.js";
import { processEmitterName, type Resource } from "./resources.js";
import type { Frame } from "./stack.js";

export interface LeakTrackerOptions {
  /** Whether a file is plugin code, for plugins that are not passed to `watch`. */
  owns?: ((file: string) => boolean) | undefined;
  /** Asked as each resource is made; `false` leaves it out. */
  when?: (() => boolean) | undefined;
  /** The folders of a host that is installed under another name than `@holdfast`. */
  hostDirs?: readonly string[] | undefined;
}

export interface LeakTracker {
  /** Load what this gives, so that the plugin's files count and what the loader sweeps is seen. */
  watch(source: PluginSource, rootDir: string): PluginSource;
  /** Call it once the plugins are disposed. It stops tracking, ends what is left, and lists it. */
  finish(): Promise<Leak[]>;
}

interface Tracked {
  readonly resource: Resource;
  readonly origin: Origin;
  /** How many loads had begun when it was made. */
  readonly load: number;
}

const PACKAGES = `${sep}node_modules${sep}`;
const FIRST_PRUNE = 256;
const POLL_MS = 10;
/** How often to look whether something closes by itself, and whether it does once told to. */
const POLLS = { open: 50, ending: 500 };

/** Starts to note the timers, listeners, sockets, watchers and processes that plugins make. */
export function trackLeaks(options: LeakTrackerOptions = {}): LeakTracker {
  return new Tracker(options);
}

class Tracker implements LeakTracker, Owners {
  readonly #options: LeakTrackerOptions;
  readonly #stop = observe(this.#note.bind(this));
  readonly #idsByDir = new Map<string, string>();
  readonly #originsOfTimers = new WeakMap<object, Origin>();
  readonly #leaks = new Map<string, Leak>();
  #tracked: Tracked[] = [];
  #pruneAt = FIRST_PRUNE;
  #loads = 0;

  constructor(options: LeakTrackerOptions) {
    this.#options = options;
  }

  watch(source: PluginSource, rootDir: string): PluginSource {
    this.#idsByDir.set(realpathSync(rootDir) + sep, source.id);
    return {
      ...source,
      open: async () => {
        this.#loads++;
        const opened = await source.open();
        const { sweep } = opened;
        return { ...opened, sweep: sweep && (() => this.#whileSweeping(sweep)) };
      },
    };
  }

  async finish(): Promise<Leak[]> {
    await this.#letHandlesClose();
    this.#stop();
    const left = this.#open().filter(({ origin }) => origin.direct);
    for (const it of left.filter((tracked) => isLeak(tracked, left))) {
      this.#record(it, it.resource.describe());
      it.resource.end();
    }
    this.#tracked = [];
    return [...this.#leaks.values()];
  }

  isPlugin(file: string): boolean {
    return this.#pluginIdOf(file) !== undefined || (this.#options.owns?.(file) ?? false);
  }

  isLibrary(file: string): boolean {
    const inPackage = file.lastIndexOf(PACKAGES);
    if (inPackage < 0 || file.startsWith(`${PACKAGES}@holdfast${sep}`, inPackage)) return false;
    return !this.#options.hostDirs?.some((dir) => file.startsWith(dir + sep));
  }

  #pluginIdOf(file: string): string | undefined {
    for (const [dir, id] of this.#idsByDir) {
      if (file.startsWith(dir) && !file.includes(PACKAGES, dir.length - 1)) return id;
    }
    return undefined;
  }

  #note(resource: Resource, frames: readonly Frame[]): void {
    if (this.#options.when?.() === false) return;
    const origin = originOf(resource.kind, frames, this) ?? this.#inherited(resource, frames);
    if (!origin) return;
    const timer = resource.timer?.deref();
    if (timer && origin.direct) this.#originsOfTimers.set(timer, origin);
    if (this.#tracked.length >= this.#pruneAt) this.#prune();
    this.#tracked.push({ resource, origin, load: this.#loads });
  }

  /** A library that sets its next timer from the last one has no line of the plugin above it. */
  #inherited({ kind }: Resource, frames: readonly Frame[]): Origin | undefined {
    const origin = this.#originsOfTimers.get(executionAsyncResource());
    return origin && isPluginsDoing(kind, frames, this) ? origin : undefined;
  }

  /** Other kinds stay, since one that is not open may have yet to open. */
  #prune(): void {
    this.#tracked = this.#tracked.filter(
      ({ resource }) => !isInstant(resource) || resource.isOpen(),
    );
    this.#pruneAt = Math.max(FIRST_PRUNE, this.#tracked.length * 2);
  }

  #open(): Tracked[] {
    return this.#tracked.filter(({ resource }) => resource.isOpen());
  }

  /** The loader ends a plugin's own timers and process listeners, and nothing but those. */
  #whileSweeping<T>(sweep: () => T): T {
    const before = this.#open().map((it) => [it, it.resource.describe()] as const);
    const result = sweep();
    for (const [it, what] of before) if (!it.resource.isOpen()) this.#record(it, what);
    return result;
  }

  async #letHandlesClose(): Promise<void> {
    for (let polls = 0; polls < POLLS.ending; polls++) {
      const closing = this.#open().filter((it) => it.origin.direct && !isInstant(it.resource));
      if (!closing.some(({ resource }) => polls < POLLS.open || resource.isEnding())) return;
      await sleep(POLL_MS);
    }
  }

  #record({ resource: { kind }, origin: { file, place } }: Tracked, what: string): void {
    const key = `${kind} ${place}`;
    const count = (this.#leaks.get(key)?.count ?? 0) + 1;
    const pluginId = this.#pluginIdOf(file);
    this.#leaks.set(key, { kind, what, place, count, pluginId, remedy: remedyFor(kind) });
  }
}

/** Whether it starts and ends at once, with no wait for the system. */
function isInstant({ kind }: Resource): boolean {
  return kind === "timer" || kind === "listener";
}

/** A listener goes with its emitter, unless that is the process's or has served several loads. */
function isLeak({ resource, origin, load }: Tracked, left: readonly Tracked[]): boolean {
  const emitter = resource.emitter?.deref();
  if (!emitter || processEmitterName(emitter)) return true;
  return left.some(
    (other) =>
      other.load !== load &&
      other.origin.place === origin.place &&
      other.resource.emitter?.deref() === emitter,
  );
}
