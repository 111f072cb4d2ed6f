export { missingApiMembers, unsupportedRegistrars } from "./api/members.js";
export {
  type ContextEngineFactory,
  contextEngineSlot,
  type InteropApi,
  interopContract,
  type InteropOptions,
} from "./contract.js";
export { interopModules } from "./modules.js";
export { type ForeignSetting, openclawSettingsIn } from "./openclaw-config.js";
export { openclawFormat } from "./openclaw-format.js";
export { picloomFormat } from "./picloom/format.js";
