import type {
  Diagnostic,
  GenerationInfo,
  HostConfig,
  PluginManifest,
  PluginStatus,
  Unsubscribe,
} from "@holdfast/registry-core";
import type { HostModules } from "../code/host-modules.js";
import type { PluginFormat } from "../manifests/format.js";
import type { PluginSettingsEditor } from "../settings/types.js";

/** A location is a plugin's directory or a directory of plugins. */
export interface PluginManagerOptions {
  /** What relative locations resolve against. */
  baseDir: string;
  /** Locations that come before the config's `plugins.load.paths`. */
  paths?: readonly string[] | undefined;
  /** Locations that come after `plugins.load.paths`, and that need not exist. */
  installedPaths?: readonly string[] | undefined;
  /** Locations of the plugins that ship with the host. They follow `enabledByDefault`. */
  bundledPaths?: readonly string[] | undefined;
  /** Keeps the built code of bundled plugins between starts. Whoever can write it can run code. */
  cacheDir?: string | undefined;
  /** Locations whose plugins are off until they are enabled by name. */
  workspacePaths?: readonly string[] | undefined;
  /** Why a plugin must stay off whatever the config and operators say, as a phrase. */
  veto?:
    | ((
        plugin: { origin: PluginOrigin; rootDir: string },
        config: HostConfig,
      ) => string | undefined)
    | undefined;
  /** Besides the built-in `holdfast.plugin.json`. */
  formats?: readonly PluginFormat[] | undefined;
  hostModules?: HostModules | undefined;
  /** `false`, for a private load: `loadAll` seals no plain secret and forgets no outdated choice. */
  sealStoredSecrets?: boolean | undefined;
}

/** `config`: found through `paths`, `plugins.load.paths` or `installedPaths`. */
export type PluginOrigin = "config" | "bundled" | "workspace";

export interface DiscoveredPlugin {
  /** The directory's name, if the manifest is too broken to give an id. */
  id: string;
  rootDir: string;
  manifest: PluginManifest | undefined;
  origin: PluginOrigin;
  enabled: boolean;
  /** Why it is not enabled, as a phrase. */
  disabledReason: string | undefined;
  /** One of level `error` keeps the plugin from loading. */
  problems: Diagnostic[];
}

export interface PluginRow {
  id: string;
  name: string;
  version: string | undefined;
  description: string | undefined;
  origin: PluginOrigin;
  rootDir: string | undefined;
  installed: boolean;
  removable: boolean;
  enabled: boolean;
  disabledReason: string | undefined;
  status: PluginStatus["status"];
  diagnostics: Diagnostic[];
  /** `status` in the words of the gateway protocol. */
  state: "enabled" | "disabled" | "error";
  runtime: { state: "active" | "unloaded" | "disabled" };
}

export interface PluginList {
  plugins: PluginRow[];
  /** What concerns no row, such as a second plugin with the same id. */
  diagnostics: Diagnostic[];
  mutationAllowed: boolean;
  /** The registry's revision. */
  generation: number;
}

export interface ChangeReceipt {
  operationId: string;
  generation: number;
  pluginIds: string[];
  sourceDigests: Record<string, string>;
}

export interface ReloadResult {
  ok: true;
  /** A dependency has changed, and Node still runs its old code. */
  restartRequired: boolean;
  pluginIds: string[];
  diagnostics: Diagnostic[];
  runtime: ChangeReceipt;
}

export interface SetEnabledResult {
  ok: true;
  restartRequired: boolean;
  plugin: PluginRow;
  runtime: ChangeReceipt;
}

/** In milliseconds since the epoch. A generation that was never published has none of these. */
export interface GenerationTimes {
  startedAt?: number;
  retiredAt?: number;
  disposedAt?: number;
  /** The latest reloads that failed, and so left it serving. */
  failedReloads?: number[];
  /** The holds that were open when it was retired, with the label of the oldest. */
  waitedFor?: { count: number; oldest: string } | undefined;
}

export interface TimelineGeneration extends GenerationInfo, GenerationTimes {
  /** `holds` has only the oldest of them. */
  holdCount: number;
}

export interface Timeline {
  /** By the host's clock. */
  now: number;
  /** Oldest first. */
  generations: TimelineGeneration[];
}

export interface PluginManager {
  /** Reads the manifests at every location, in load order. It runs no plugin code. */
  discover(): Promise<DiscoveredPlugin[]>;
  /** Loads every enabled plugin. One that fails is listed as `failed`, and rejects nothing. */
  loadAll(): Promise<void>;
  list(): Promise<PluginList>;
  /** Loads these plugins afresh, also one that is new on disk. It rejects if any of them fails. */
  reload(ids: readonly string[]): Promise<ReloadResult>;
  /** The choice is stored, and holds until the config's `entries.<id>.enabled` is changed. */
  setEnabled(id: string, enabled: boolean): Promise<SetEnabledResult>;
  readonly settings: PluginSettingsEditor;
  /** Every living generation, and those disposed a short while ago. */
  timeline(): Timeline;
  /** Makes it the live config, and loads, reloads or unloads the plugins that it affects. */
  applyConfig(config: HostConfig): Promise<void>;
  /** Reloads a plugin when its manifest or one of its own files changes. */
  watch(): Unsubscribe;
  /** The plugin whose code an error came from, by its stack. */
  blame(error: unknown): string | undefined;
}
