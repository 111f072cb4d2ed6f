export {
  concealSandboxKeys,
  type ResolveOptions,
  resolveSandboxConfig,
  workspaceAccessInUse,
} from "./config.js";
export { sandboxContract, sandboxPolicyPort } from "./contract.js";
export type { SandboxOptions } from "./environment.js";
export * from "./plugin.js";
