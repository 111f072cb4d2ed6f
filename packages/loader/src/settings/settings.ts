import { randomUUID } from "node:crypto";
import { isDeepStrictEqual } from "node:util";
import {
  type HoldfastError,
  jsonProblem,
  messageOf,
  oneAtATime,
  type PluginManifest,
  type Registry,
} from "@holdfast/registry-core";
import { withDefaults } from "../config/defaults.js";
import { at } from "../config/json-paths.js";
import { configProblems } from "../config/plugin-config.js";
import { entryOf } from "../config/plugins-config.js";
import { hideSensitive } from "../config/sensitive.js";
import type { PluginDir } from "../manifests/plugin-dir.js";
import {
  changesBetween,
  digestOf,
  type SavedSettings,
  standing,
  type Values,
  withSaved,
} from "./changes.js";
import { mask, type Masked } from "./masking.js";
import { invalidSettings, noSchema, staleSettings, unreadableSecrets } from "./refusals.js";
import { withSecretsMarked } from "./sealing.js";
import { SettingsStore } from "./settings-store.js";
import type { PluginSettingsEditor, SettingsView } from "./types.js";

export const SETTINGS_CHANGED = "plugins.settings.changed";

/** What settings need of the manager. */
export interface SettingsTarget {
  /** Rejects for an unknown id. */
  find(id: string): Promise<PluginDir>;
  /** Reloads the plugin if `valuesOf` has changed since it was last loaded. */
  bringUpToDate(id: string): Promise<void>;
}

interface Current {
  dir: PluginDir;
  masked: Masked;
  view: SettingsView;
}

/** Each plugin's config: the config file's values, with what operators have saved over them. */
export class Settings implements PluginSettingsEditor {
  readonly #registry: Registry;
  readonly #target: SettingsTarget;
  readonly #store: SettingsStore;
  /** Settings that are being tried in a reload. They are stored only if it works. */
  readonly #onTrial = new Map<string, SavedSettings>();
  readonly #turns = new Map<string, ReturnType<typeof oneAtATime>>();

  constructor(registry: Registry, target: SettingsTarget) {
    this.#registry = registry;
    this.#target = target;
    this.#store = new SettingsStore(registry);
  }

  readOnce(): Promise<void> {
    return this.#store.readOnce();
  }

  /** Takes in what other hosts on the same store have saved. It loads no plugin. */
  async readChanged(): Promise<void> {
    for (const id of await this.#store.changedIds()) {
      await this.#turnOf(id)(() => this.#store.refresh(id));
    }
  }

  /** What the plugin should run with, before its schema's defaults. */
  valuesOf(id: string): Values {
    return withSaved(this.#fileValues(id), this.#onTrial.get(id) ?? this.#store.get(id));
  }

  /** Why the plugin cannot have its saved secrets. A field that the file has since set is no loss. */
  problemOf(id: string): HoldfastError | undefined {
    const unreadable = this.#store.unreadable(id);
    if (!unreadable || this.#onTrial.has(id)) return undefined;
    const fields = standing(this.#fileValues(id), unreadable).map(({ path }) => path.join("."));
    return fields.length > 0 ? unreadableSecrets(id, fields, unreadable.error) : undefined;
  }

  /** The key may have been restored since. */
  async retryUnreadable(id: string): Promise<void> {
    if (this.#store.unreadable(id)) await this.#inTurn(id, () => this.#store.refresh(id));
  }

  /** Moves into the vault the secrets that were saved without one, or before they were marked. */
  async sealStored(manifestOf: (id: string) => PluginManifest | undefined): Promise<void> {
    const seal = async (id: string): Promise<void> => {
      const saved = this.#store.get(id);
      if (!saved || this.#store.unreadable(id)) return;
      const marked = withSecretsMarked(this.#registry, manifestOf(id), saved);
      if (marked === saved || (await this.#store.write(id, marked, { purge: true }))) return;
      await this.#store.refresh(id);
      return seal(id);
    };
    for (const id of this.#store.ids()) {
      await this.#turnOf(id)(() => seal(id)).catch((error: unknown) => {
        const problem = `The saved secrets of "${id}" are not yet encrypted: ${messageOf(error)}`;
        this.#registry.logger.warn(problem);
      });
    }
  }

  /** So that an operator who reads the config file learns what else applies. */
  logOverrides(id: string): void {
    const fields = this.#overridden(id).join(", ");
    if (fields) this.#registry.logger.info(`Plugin "${id}" has saved settings for ${fields}.`);
  }

  read(id: string): Promise<SettingsView> {
    return this.#inTurn(id, async () => (await this.#current(id)).view);
  }

  save(id: string, version: string, value: Values): Promise<SettingsView> {
    return this.#change(id, version, async ({ dir, masked, view }) => {
      // The right key would bring them back, so only `reset` gives them up.
      const problem = this.problemOf(id);
      if (problem && problem.code !== "SECRET_UNREADABLE") throw problem;
      const tooMuch = jsonProblem(value);
      if (tooMuch) throw invalidSettings(id, [{ field: "", message: tooMuch }]);
      const file = this.#fileValues(id);
      const { values, problems } = masked.unmask(value);
      problems.push(...(await configProblems(dir, withDefaults(view.schema, values))));
      if (problems.length > 0) throw invalidSettings(id, problems);

      const salt = randomUUID();
      const filled = withDefaults(view.schema, view.value);
      // A form fills in the defaults of required fields, which is nobody's choice.
      const changes = changesBetween(file, values, salt).filter(({ path }) => {
        const wasUnset = at(view.value, path) === undefined && at(file, path) === undefined;
        return !(wasUnset && isDeepStrictEqual(at(filled, path), at(values, path)));
      });
      return withSecretsMarked(this.#registry, dir.manifest, { salt, changes });
    });
  }

  reset(id: string, version: string): Promise<SettingsView> {
    return this.#change(id, version, async () => ({ salt: "", changes: [] }));
  }

  /** Forgets the changes that an edit of the file has ended, so that undoing it revives none. */
  async dropOutdated(id: string): Promise<void> {
    // A private load, such as `doctor`, may have been given another file or environment.
    if (!this.#store.get(id) || this.#registry.generation(id)?.ownership !== "managed") return;
    await this.#inTurn(id, async () => {
      const saved = this.#store.get(id);
      const changes = standing(this.#fileValues(id), saved);
      if (!saved || changes.length === saved.changes.length || this.#store.unreadable(id)) return;
      await this.#store.write(id, { ...saved, changes });
    });
  }

  #change(
    id: string,
    version: string,
    decide: (current: Current) => Promise<SavedSettings>,
  ): Promise<SettingsView> {
    return this.#inTurn(id, async () => {
      const current = await this.#current(id);
      if (current.view.version !== version) throw staleSettings(id);
      await this.#tryThenStore(id, await decide(current));
      const { view } = await this.#current(id);
      const payload = { pluginId: id };
      this.#registry.broadcast({ event: SETTINGS_CHANGED, payload, scope: "operator.admin" });
      return view;
    });
  }

  async #tryThenStore(id: string, saved: SavedSettings): Promise<void> {
    this.#onTrial.set(id, saved);
    try {
      await this.#target.bringUpToDate(id);
      if (!(await this.#store.write(id, saved))) throw staleSettings(id);
      this.#onTrial.delete(id);
    } catch (error) {
      this.#onTrial.delete(id);
      // If this fails too, the registry logs it and the plugin's status has it.
      await this.#target.bringUpToDate(id).catch(() => {});
      throw error;
    }
  }

  async #current(id: string): Promise<Current> {
    const dir = await this.#target.find(id);
    const { manifest } = dir;
    if (!manifest?.configSchema) throw noSchema(id);
    await this.#store.refresh(id);

    const { secrets } = this.#registry;
    const values = this.valuesOf(id);
    hideSensitive(secrets, manifest, values);
    const masked = mask(values, manifest, secrets);
    const view: SettingsView = {
      pluginId: id,
      schema: manifest.configSchema,
      hints: manifest.uiHints ?? {},
      value: masked.shown,
      overridden: this.#overridden(id),
      // Each save has a new salt, so the version follows saved secrets without being made of them.
      version: digestOf(masked.shown, this.#store.get(id)?.salt ?? "") as string,
    };
    const problem = this.problemOf(id);
    if (problem) view.unreadable = problem.message;
    return { dir, masked, view };
  }

  #overridden(id: string): string[] {
    return standing(this.#fileValues(id), this.#store.get(id)).map(({ path }) => path.join("."));
  }

  #fileValues(id: string): Values {
    return entryOf(this.#registry.config, id).config ?? {};
  }

  async #inTurn<T>(id: string, task: () => Promise<T>): Promise<T> {
    await this.#target.find(id);
    return this.#turnOf(id)(task);
  }

  #turnOf(id: string): ReturnType<typeof oneAtATime> {
    const inTurn = this.#turns.get(id) ?? oneAtATime();
    this.#turns.set(id, inTurn);
    return inTurn;
  }
}
