import type { JsonSchema, UiHint } from "@holdfast/registry-core";

/** A plugin's config as an editor may see it. */
export interface SettingsView {
  pluginId: string;
  schema: JsonSchema;
  hints: Record<string, UiHint>;
  /** Without the schema's defaults. Each secret is a placeholder such as `[hidden apiKey]`. */
  value: Record<string, unknown>;
  /** The dotted paths at which saved settings replace the config file's. */
  overridden: string[];
  /** Why saved secrets are missing from `value`, if the vault would not give them. */
  unreadable?: string;
  /** Opaque. It changes when `value` or a saved secret does. */
  version: string;
}

/** A change that is refused, or that the plugin does not load with, leaves everything as it was. */
export interface PluginSettingsEditor {
  read(id: string): Promise<SettingsView>;
  /** `value` is the whole of an edited view. A placeholder in it keeps its secret. */
  save(id: string, version: string, value: Record<string, unknown>): Promise<SettingsView>;
  /** Goes back to the config file's values. */
  reset(id: string, version: string): Promise<SettingsView>;
}
