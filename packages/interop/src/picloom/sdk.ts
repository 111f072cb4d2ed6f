import { PLUGIN_ERROR_CODES, type PluginErrorCode } from "@holdfast/instance-services/plugin";

export {
  contained,
  logicalKey,
  remove,
  safePath,
  writeStream,
} from "@holdfast/file-pipeline/plugin";
export {
  isPluginError,
  PluginError,
  retainStream,
  withAbortSignal,
} from "@holdfast/instance-services/plugin";

export const pluginErrorCodes: readonly PluginErrorCode[] = PLUGIN_ERROR_CODES;

export function normalizePluginErrorCode(code: string): PluginErrorCode {
  return pluginErrorCodes.find((known) => known === code) ?? "FAILED";
}
