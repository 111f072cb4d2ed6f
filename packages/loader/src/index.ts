export type { HostModule, HostModules } from "./code/host-modules.js";
export type { Importer } from "./code/importer.js";
export { installResolveHook } from "./code/resolve-hook.js";
export { readJson5File } from "./json5-file.js";
export { pluginManagerContract } from "./manager/contract.js";
export type * from "./manager/types.js";
export type { DeclaredEntry, ExportSource, PluginFiles, PluginFormat } from "./manifests/format.js";
export { pluginAt, type PluginAtOptions } from "./plugin-at.js";
export type * from "./settings/types.js";
