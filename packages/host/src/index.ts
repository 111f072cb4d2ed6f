export { type GatewayConfig, gatewayConfigOf, readConfigFile } from "./config.js";
export type { ConfigReload } from "./config-reload.js";
export { pluginLoading } from "./contracts.js";
export { type DataPaths, dataPaths, storedToken } from "./data-dir.js";
export { createHost, DEFAULT_PORT, type Host } from "./host.js";
export type { HostOptions } from "./options.js";
export { listPlugins } from "./list-plugins.js";
export { type KeyRotation, type RotateKeyOptions, rotateSecretKey } from "./rotate-key.js";
export { expandVariables, type Variables } from "./variables.js";
