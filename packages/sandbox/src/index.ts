export * from "./plugin.js";
export { resolveSandboxConfig, type ResolveOptions } from "./config.js";
