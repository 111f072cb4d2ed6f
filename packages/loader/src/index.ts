export type { HostModule, HostModules } from "./code/host-modules.js";
export type { Importer } from "./code/importer.js";
export { installResolveHook } from "./code/resolve-hook.js";
export { isPlainlyValid } from "./config/plainly-valid.js";
export { describePlugin, type PluginDescription } from "./describe-plugin.js";
export { readJson5File } from "./json5-file.js";
export { pluginManagerContract } from "./manager/contract.js";
export {
  onEveryReplica,
  type OnReplicas,
  type ReplicaOutcome,
  type ReplicatedChange,
} from "./manager/every-replica.js";
export type * from "./manager/types.js";
export type { DeclaredEntry, ExportSource, PluginFiles, PluginFormat } from "./manifests/format.js";
export { pluginAt, type PluginAtOptions } from "./plugin-at.js";
export type * from "./settings/types.js";
