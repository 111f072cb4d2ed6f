export { createProcessCleanup, stoppableCommand } from "./shell/process-cleanup.js";
export { shellCommand, shellQuote } from "./shell/quote.js";
export { MAX_OUTPUT_BYTES, runProcess, type RunProcessOptions } from "./shell/run-process.js";
export {
  createMountedBridge,
  createRemoteShellSandboxFsBridge,
  type FullSandboxFsBridge,
  type RemoteShellSandboxHandle,
} from "./bridge/index.js";
export { createRemoteShellSandboxBackend } from "./remote-shell/backend.js";
export { assertCompleteCommand } from "./remote-shell/command-check.js";
export { createRemoteShellSandboxSession } from "./remote-shell/session.js";
export type * from "./remote-shell/types.js";
export { writeSshConfig } from "./backends/ssh/config-file.js";
export { parseTarget as parseSshTarget } from "./backends/ssh/target.js";
export { removeRoot as removeRootCommand } from "./remote-shell/scripts.js";
