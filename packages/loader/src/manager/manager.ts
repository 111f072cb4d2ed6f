import { isDeepStrictEqual } from "node:util";
import {
  copyJson,
  type HoldfastError,
  type HostConfig,
  oneAtATime,
  type PluginOptions,
  type Registry,
  storePort,
  type Unsubscribe,
} from "@holdfast/registry-core";
import { hostModuleTable } from "../code/host-modules.js";
import { entryOf, pluginsConfigOf } from "../config/plugins-config.js";
import { hideSensitive } from "../config/sensitive.js";
import { withBuiltIn } from "../manifests/format.js";
import { Settings } from "../settings/settings.js";
import { Catalog, type Found } from "./catalog.js";
import { Choices } from "./choices.js";
import { barredBy, type Enablement, enablementOf } from "./enablement.js";
import { Follower } from "./follower.js";
import { History } from "./history.js";
import { rowOf } from "./listing.js";
import {
  loadsFailed,
  needsRestart,
  pluginIsOff,
  receiptOf,
  unknownPlugin,
  vetoed,
} from "./outcomes.js";
import { Sources } from "./sources.js";
import { putOffInOutage } from "./stored.js";
import type {
  DiscoveredPlugin,
  PluginList,
  PluginManager,
  PluginManagerOptions,
  PluginRow,
  ReloadResult,
  SetEnabledResult,
  Timeline,
} from "./types.js";
import { unknownIds } from "./unknown-ids.js";

interface Wanted extends PluginOptions {
  /** Fails the load: a plugin must not start without its saved secrets. */
  unreadable?: HoldfastError;
}

/**
 * Keeps a registry's plugins in step with the disk, the config and operators' choices. Each step
 * decides from the newest of these, and the registry's queue for the plugin keeps the order.
 */
export class Manager implements PluginManager {
  readonly settings: Settings;
  readonly #registry: Registry;
  readonly #history: History;
  readonly #catalog: Catalog;
  readonly #choices: Choices;
  readonly #sources: Sources;
  readonly #follower: Follower;
  readonly #veto: PluginManagerOptions["veto"];
  /** What each plugin was last asked to load with. */
  readonly #requested = new Map<string, Wanted>();
  /** Why a request failed, for the replica that it came through. */
  readonly #failures = new WeakMap<Wanted, unknown>();
  readonly #positions = new Map<string, number>();
  /** For reading the disk and the store, so that an older reading never replaces a newer one. */
  readonly #inTurn = oneAtATime();
  readonly #sealsStored: boolean;
  readonly #cacheDir: string | undefined;
  #scanned = false;

  constructor(registry: Registry, options: PluginManagerOptions) {
    const formats = withBuiltIn(options.formats);
    const setup = { formats, table: hostModuleTable(options.hostModules), clock: registry.clock };
    this.#registry = registry;
    this.#sealsStored = options.sealStoredSecrets ?? true;
    this.#veto = options.veto;
    this.#cacheDir = options.cacheDir;
    this.#catalog = new Catalog(options, formats);
    this.#choices = new Choices(() => registry.findPort(storePort));
    this.#sources = new Sources(registry, setup, (id) => this.reload([id]));
    this.#history = new History(registry);
    this.#follower = new Follower(registry, () => this.#catchUp());
    this.settings = new Settings(registry, {
      find: async (id) => {
        if (!this.#catalog.plugins.has(id)) await this.#inTurn(() => this.#scan());
        return this.#find(id).dir;
      },
      bringUpToDate: (id) => this.#bringUpToDate(id),
    });
  }

  async discover(): Promise<DiscoveredPlugin[]> {
    await this.#inTurn(() => this.#scan());
    const { plugins, shadowed } = this.#catalog;
    const disabledReason = "another plugin has its id";
    return [
      ...[...plugins.values()].map((found) => this.#describe(found)),
      ...shadowed.map((found) => ({ ...this.#describe(found), enabled: false, disabledReason })),
    ];
  }

  async loadAll(): Promise<void> {
    await this.#inTurn(async () => {
      await this.#scan();
      // A private load, such as `doctor`, may have been given another config than the hosts.
      if (!this.#sealsStored) return;
      await this.#choices.dropOutdated(this.#registry.config).catch(putOffInOutage);
    });
    if (this.#sealsStored) {
      await this.settings.sealStored((id) => this.#catalog.plugins.get(id)?.dir.manifest);
    }
    for (const problem of this.#strayProblems()) this.#registry.report(problem);

    const ids = [...new Set([...this.#requested.keys(), ...this.#catalog.plugins.keys()])];
    const outdated = ids.filter((id) => this.#isOutdated(id));
    // First, so that names and ports are free for the plugins that take their place.
    await Promise.all(outdated.filter((id) => !this.#wanted(id)).map((id) => this.#apply(id)));

    const toLoad = [...this.#catalog.plugins.values()].filter(({ id }) => this.#isOutdated(id));
    for (const found of toLoad) this.#sources.readAhead(found, this.#cacheDir);
    for (const { id } of toLoad) this.settings.logOverrides(id);
    // One at a time, so that the load order decides who gets a contested name.
    for (const { id } of toLoad) if (this.#isOutdated(id)) await this.#applyEach([id]);
    for (const id of this.#catalog.plugins.keys()) {
      await this.settings.dropOutdated(id).catch(putOffInOutage);
    }
    await this.#follower.start();
  }

  /** Applies what another replica has stored for a plugin. It rejects if that does not load. */
  async follow(id: string): Promise<PluginRow> {
    if (!this.#catalog.plugins.has(id)) await this.#inTurn(() => this.#scan());
    this.#find(id);
    await this.#follower.sync();
    const requested = this.#requested.get(id);
    if (requested && this.#failures.has(requested)) {
      throw loadsFailed(this.#registry, [id], new Map([[id, this.#failures.get(requested)]]));
    }
    return this.#row(id);
  }

  async applyConfig(config: HostConfig): Promise<void> {
    this.#hideSecrets(config);
    await this.#registry.updateConfig(config);
    await this.loadAll();
  }

  async list(): Promise<PluginList> {
    if (!this.#scanned) await this.#inTurn(() => this.#scan());
    const running = this.#registry.plugins().map(({ id }) => id);
    const ids = new Set([...this.#catalog.plugins.keys(), ...running]);
    return {
      plugins: [...ids].map((id) => this.#row(id)),
      diagnostics: this.#strayProblems(),
      mutationAllowed: true,
      generation: this.#registry.revision,
    };
  }

  async reload(ids: readonly string[]): Promise<ReloadResult> {
    const pluginIds = await this.#inTurn(() => this.#currentIds(ids));
    const renamed = ids.filter((id) => !pluginIds.includes(id));
    await Promise.all(renamed.map((id) => this.#apply(id)));
    for (const id of pluginIds) {
      const reason = this.#enablement(this.#find(id)).disabledReason;
      if (reason) throw pluginIsOff(id, reason, "Enable it first.");
      await this.settings.retryUnreadable(id);
    }

    await this.#applyOrThrow(pluginIds);
    const diagnostics = pluginIds.flatMap((id) => this.#row(id).diagnostics);
    const runtime = receiptOf(this.#registry, pluginIds);
    const restartRequired = needsRestart(diagnostics);
    return { ok: true, restartRequired, pluginIds, diagnostics, runtime };
  }

  async setEnabled(id: string, enabled: boolean): Promise<SetEnabledResult> {
    await this.#inTurn(async () => {
      if (!this.#catalog.plugins.has(id)) await this.#scan();
      const { config } = this.#registry;
      const barred = this.#vetoOf(this.#find(id)) ?? barredBy(pluginsConfigOf(config), id);
      if (enabled && barred) throw pluginIsOff(id, barred, "Change that in the config.");
      await this.#choices.set(id, enabled, config);
    });

    const serving = this.#registry.generation(id) !== undefined;
    if (this.#isOutdated(id) || enabled !== serving) await this.#applyOrThrow([id]);
    const plugin = this.#row(id);
    const runtime = receiptOf(this.#registry, [id]);
    return { ok: true, restartRequired: needsRestart(plugin.diagnostics), plugin, runtime };
  }

  timeline(): Timeline {
    return this.#history.timeline();
  }

  watch(): Unsubscribe {
    return this.#sources.watch();
  }

  blame(error: unknown): string | undefined {
    return this.#sources.blame(error);
  }

  stop(): void {
    this.#sources.stopWatching();
    this.#follower.stop();
  }

  async #catchUp(): Promise<void> {
    await this.#inTurn(() => this.#choices.read());
    await this.settings.readChanged();
    this.#hideSecrets(this.#registry.config);
    const ids = [...this.#catalog.plugins.keys()];
    // First, so that names and ports are free for the plugins that take their place.
    for (const id of [...ids.filter((id) => !this.#wanted(id)), ...ids]) {
      if (this.#isOutdated(id)) await this.#applyEach([id]);
    }
  }

  async #scan(): Promise<void> {
    await this.#choices.readOnce();
    await this.settings.readOnce();
    await this.#catalog.scan(pluginsConfigOf(this.#registry.config).load?.paths ?? []);
    this.#scanned = true;
    this.#hideSecrets(this.#registry.config);
    for (const id of this.#catalog.plugins.keys()) {
      if (!this.#positions.has(id)) this.#positions.set(id, this.#positions.size);
    }
  }

  /** The ids that these plugins have now: an edit to a manifest may have changed one. */
  async #currentIds(ids: readonly string[]): Promise<string[]> {
    const before = this.#catalog.plugins;
    if (await this.#catalog.isCurrent(ids)) return [...new Set(ids)];
    await this.#scan();
    const now = [...this.#catalog.plugins.values()];
    const current = ids.map((id) => {
      const via = before.get(id)?.via;
      return now.find((found) => found.via === via)?.id ?? id;
    });
    return [...new Set(current)];
  }

  #hideSecrets(config: HostConfig): void {
    for (const { id, dir } of this.#catalog.plugins.values()) {
      hideSensitive(this.#registry.secrets, dir.manifest, entryOf(config, id).config);
      hideSensitive(this.#registry.secrets, dir.manifest, this.settings.valuesOf(id));
    }
  }

  #find(id: string): Found {
    const found = this.#catalog.plugins.get(id);
    if (!found) throw unknownPlugin(id);
    return found;
  }

  #enablement(found: Found): Enablement {
    const disabledReason = this.#vetoOf(found);
    return disabledReason ? { disabledReason } : this.#askedFor(found);
  }

  #askedFor(found: Found): Enablement {
    const { config } = this.#registry;
    const chosen = this.#choices.get(found.id, config);
    return enablementOf(config, found, chosen);
  }

  #vetoOf({ origin, dir }: Found): string | undefined {
    return this.#veto?.({ origin, rootDir: dir.rootDir }, this.#registry.config);
  }

  /** What a plugin should be running with, or nothing if it should be off. */
  #wanted(id: string): Wanted | undefined {
    const found = this.#catalog.plugins.get(id);
    if (!found) return undefined;
    const { disabledReason, explicit = false } = this.#enablement(found);
    if (disabledReason) return undefined;

    const { enabled: _, config: __, ...settings } = copyJson(entryOf(this.#registry.config, id));
    const config = copyJson(this.settings.valuesOf(id));
    const origin = found.origin === "bundled" ? "bundled" : "external";
    const { rootDir } = found.dir;
    const options: Wanted = { rootDir, origin, explicitlyEnabled: explicit, config, settings };
    const unreadable = this.settings.problemOf(id);
    return unreadable ? { ...options, unreadable } : options;
  }

  #isOutdated(id: string): boolean {
    return !isDeepStrictEqual(this.#wanted(id), this.#requested.get(id));
  }

  /** Loads or unloads a plugin, whichever is wanted now. */
  async #apply(id: string): Promise<void> {
    const options = this.#wanted(id);
    if (!options) {
      this.#requested.delete(id);
      await this.#registry.unload(id);
      if (!this.#requested.has(id)) this.#sources.forget(id);
      return;
    }
    const found = this.#find(id);
    this.#requested.set(id, options);
    const loading = this.#registry.load({
      id,
      position: this.#positions.get(id),
      get manifest() {
        return found.dir.manifest;
      },
      open: () =>
        options.unreadable
          ? Promise.reject(options.unreadable)
          : this.#sources.open(found, options),
    });
    await loading.catch((error: unknown) => {
      this.#failures.set(options, error);
      throw error;
    });
  }

  /** Gives the failures, which the registry has also logged and put in each plugin's status. */
  async #applyEach(ids: readonly string[]): Promise<Map<string, unknown>> {
    const failures = new Map<string, unknown>();
    for (const id of ids) await this.#apply(id).catch((error: unknown) => failures.set(id, error));
    return failures;
  }

  async #applyOrThrow(ids: readonly string[]): Promise<void> {
    const failures = await this.#applyEach(ids);
    if (failures.size > 0) throw loadsFailed(this.#registry, ids, failures);
  }

  async #bringUpToDate(id: string): Promise<void> {
    if (!this.#isOutdated(id)) return;
    const before = this.#requested.get(id);
    const applying = this.#applyOrThrow([id]);
    const tried = this.#requested.get(id);
    await applying.catch((error: unknown) => {
      // Nothing was replaced, so going back to the earlier request needs no reload.
      if (before && this.#requested.get(id) === tried) this.#requested.set(id, before);
      throw error;
    });
  }

  #describe(found: Found): DiscoveredPlugin {
    const { id, origin } = found;
    const { rootDir, manifest } = found.dir;
    const { disabledReason } = this.#enablement(found);
    const problems = found.dir.problems.map((problem) => ({ ...problem, pluginId: id }));
    return { id, rootDir, manifest, origin, enabled: !disabledReason, disabledReason, problems };
  }

  #row(id: string): PluginRow {
    const found = this.#catalog.plugins.get(id);
    return rowOf(id, found && this.#describe(found), this.#registry.status(id));
  }

  #strayProblems(): PluginList["diagnostics"] {
    const { plugins, shadowed } = this.#catalog;
    const known = new Set([...plugins.keys(), ...this.#registry.plugins().map(({ id }) => id)]);
    return [
      ...shadowed.flatMap(({ dir }) => dir.problems),
      ...unknownIds(pluginsConfigOf(this.#registry.config), known),
      ...[...plugins.values()].flatMap((found) => {
        const reason = this.#vetoOf(found);
        return reason && !this.#askedFor(found).disabledReason ? vetoed(found.id, reason) : [];
      }),
    ];
  }
}
