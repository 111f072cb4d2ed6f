import {
  messageOf,
  type OpenedPlugin,
  type PluginOptions,
  type Registry,
  type Unsubscribe,
} from "@holdfast/registry-core";
import { hideSensitive } from "../config/sensitive.js";
import { type LoadSetup, openPrepared, prepare, type Prepared } from "../open-plugin.js";
import { blameAmong, type Suspect } from "./blame.js";
import type { Found } from "./catalog.js";
import { InputsWatcher } from "./watcher.js";

/** Opens the manager's plugins, and remembers which files each came from. */
export class Sources {
  /** Kept after an unload, since a stray callback may still throw. */
  readonly #lastRead = new Map<string, Suspect>();
  readonly #loaded = new Set<string>();
  readonly #ahead = new Map<string, Promise<Prepared>>();
  readonly #watchers = new Map<string, InputsWatcher>();
  readonly #watches = new Set<object>();
  readonly #registry: Registry;
  readonly #setup: LoadSetup;
  readonly #reload: (id: string) => Promise<unknown>;

  constructor(registry: Registry, setup: LoadSetup, reload: (id: string) => Promise<unknown>) {
    this.#registry = registry;
    this.#setup = setup;
    this.#reload = reload;
  }

  /** Starts bundling a plugin whose turn is yet to come. */
  readAhead({ id, dir, origin }: Found, cacheDir: string | undefined): void {
    // The build of any other plugin may depend on files around it, such as a tsconfig.json.
    const cache = origin === "bundled" ? cacheDir : undefined;
    this.#ahead.set(id, prepare(dir.rootDir, this.#setup, cache));
  }

  async open(found: Found, options: PluginOptions): Promise<OpenedPlugin> {
    const { id } = found;
    const { rootDir } = found.dir;
    const ahead = this.#ahead.get(id);
    this.#ahead.delete(id);
    let prepared = await ahead;
    if (prepared?.plugin.rootDir !== rootDir || prepared.inputs.changed()) {
      prepared = await prepare(rootDir, this.#setup);
    }

    found.dir = prepared.plugin;
    this.#lastRead.set(id, { id, rootDir, inputs: prepared.inputs });
    this.#loaded.add(id);
    this.#rewatch(id);
    hideSensitive(this.#registry.secrets, prepared.plugin.manifest, options.config);
    return { ...options, ...(await openPrepared(id, prepared, options.config, this.#setup)) };
  }

  forget(id: string): void {
    this.#ahead.delete(id);
    this.#loaded.delete(id);
    this.#rewatch(id);
  }

  blame(error: unknown): string | undefined {
    return blameAmong([...this.#lastRead.values()], error);
  }

  watch(): Unsubscribe {
    const token = {};
    this.#watches.add(token);
    if (this.#watches.size === 1) this.#rewatchAll();
    return () => {
      if (this.#watches.delete(token) && this.#watches.size === 0) this.#rewatchAll();
    };
  }

  stopWatching(): void {
    this.#watches.clear();
    this.#rewatchAll();
  }

  #rewatchAll(): void {
    for (const id of this.#loaded) this.#rewatch(id);
  }

  #rewatch(id: string): void {
    this.#watchers.get(id)?.close();
    this.#watchers.delete(id);
    const read = this.#lastRead.get(id);
    if (!read || !this.#loaded.has(id) || this.#watches.size === 0) return;

    const { logger } = this.#registry;
    const onChange = (): void => {
      this.#reload(id).then(
        () => logger.info(`Reloaded "${id}", whose files changed.`),
        // The registry has logged why, and the failed load is watched in its turn.
        (error: unknown) => logger.debug(messageOf(error)),
      );
    };
    this.#watchers.set(id, new InputsWatcher(read.rootDir, read.inputs, logger, onChange));
  }
}
