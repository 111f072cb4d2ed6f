import { type ContractToken, contractToken } from "@holdfast/registry-core";
import type { InstanceServicesApi } from "./types/api.js";

export type { Json } from "@holdfast/registry-core";
export { retainStream, withAbortSignal } from "./sdk/cancellation.js";
export {
  isPluginError,
  PLUGIN_ERROR_CODES,
  PluginError,
  type PluginErrorCode,
} from "./sdk/plugin-error.js";
export type * from "./types/api.js";
export type * from "./types/context.js";
export type * from "./types/descriptor.js";
export type * from "./types/services.js";

export const instanceServices: ContractToken<InstanceServicesApi> =
  contractToken("instance-services");
