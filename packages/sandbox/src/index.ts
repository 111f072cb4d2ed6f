export { concealSandboxKeys, type ResolveOptions, resolveSandboxConfig } from "./config.js";
export { sandboxContract, sandboxPolicyPort } from "./contract.js";
export type { SandboxOptions } from "./environment.js";
export * from "./plugin.js";
export { BUILT_IN_BACKENDS } from "./registrations/built-ins.js";
