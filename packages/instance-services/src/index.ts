export * from "./plugin.js";
export type * from "./types/port.js";
export type * from "./types/wire.js";
export {
  instanceServicesContract,
  type InstanceServicesOptions,
  instancesPort,
} from "./contract.js";
export type { InstancesService } from "./service.js";
export * from "./vault/index.js";
