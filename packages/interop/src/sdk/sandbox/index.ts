import { backendFunctionsFor } from "./backends.js";

export {
  createRemoteShellSandboxBackend,
  createRemoteShellSandboxFsBridge,
  createRemoteShellSandboxSession,
  MAX_OUTPUT_BYTES as SANDBOX_COMMAND_MAX_BUFFER_BYTES,
  shellCommand as buildRemoteCommand,
  shellQuote as shellEscape,
} from "@holdfast/sandbox/backend-kit";
export { SandboxRuntimeRetiredError } from "@holdfast/sandbox/plugin";
export * from "./env.js";
export * from "./remote-commands.js";
export * from "./rename-targets.js";
export * from "./run-command.js";
export * from "./ssh.js";
export * from "./temp-workspace.js";

// A plugin's own files get these bound to their generation. Other code gets the refusal.
export const {
  getSandboxBackendFactory,
  getSandboxBackendManager,
  getSandboxBackendWorkdirResolver,
  registerSandboxBackend,
  requireSandboxBackendFactory,
} = backendFunctionsFor(undefined);
