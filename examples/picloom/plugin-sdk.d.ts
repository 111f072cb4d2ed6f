// Types for these examples. A plugin of your own gets them by installing Picloom's SDK.
declare module "@picloom/plugin-sdk" {
  export type * from "@holdfast/file-pipeline/plugin";
  export { isPluginError, PluginError, withAbortSignal } from "@holdfast/instance-services/plugin";
}
