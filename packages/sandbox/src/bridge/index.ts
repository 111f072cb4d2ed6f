import { HoldfastError } from "@holdfast/registry-core";
import type { SandboxBackendCommandParams, SandboxBackendCommandResult } from "../types/backend.js";
import type { SandboxFsBridgeContext } from "../types/bridge.js";
import { createBridge, type FullSandboxFsBridge } from "./bridge.js";
import { hostOperations } from "./host-operations.js";
import { AGENT_MOUNT, mountsOf } from "./mounts.js";
import { remoteOperations } from "./remote-operations.js";

export type { FullSandboxFsBridge };

export interface RemoteShellSandboxHandle {
  remoteWorkspaceDir: string;
  remoteAgentWorkspaceDir: string;
  runRemoteShellScript(params: SandboxBackendCommandParams): Promise<SandboxBackendCommandResult>;
}

/** The files of a runtime that is reached through a shell, and has `python3`. */
export function createRemoteShellSandboxFsBridge(params: {
  sandbox: SandboxFsBridgeContext;
  runtime: RemoteShellSandboxHandle;
}): FullSandboxFsBridge {
  const { sandbox, runtime } = params;
  return createBridge({
    sandbox,
    mounts: mountsOf(sandbox, runtime.remoteWorkspaceDir, runtime.remoteAgentWorkspaceDir),
    side: "containerRoot",
    operations: (signal) =>
      remoteOperations((command) => runtime.runRemoteShellScript(command), signal),
  });
}

/** For a handle without `createFsBridge`. */
export function createDefaultBridge(params: {
  sandbox: SandboxFsBridgeContext;
}): FullSandboxFsBridge {
  const { sandbox } = params;
  return createRemoteShellSandboxFsBridge({
    sandbox,
    runtime: {
      remoteWorkspaceDir: sandbox.containerWorkdir,
      remoteAgentWorkspaceDir: AGENT_MOUNT,
      async runRemoteShellScript(command) {
        if (sandbox.backend) return sandbox.backend.runShellCommand(command);
        throw new HoldfastError("SANDBOX_INVALID_ARGUMENT", "The bridge needs sandbox.backend.");
      },
    },
  });
}

/**
 * For a runtime that mounts the host's directories. On Linux it works on the host's side, and
 * needs nothing in the runtime.
 */
export function createMountedBridge(params: {
  sandbox: SandboxFsBridgeContext;
}): FullSandboxFsBridge {
  if (process.platform !== "linux") return createDefaultBridge(params);
  const { sandbox } = params;
  return createBridge({
    sandbox,
    mounts: mountsOf(sandbox, sandbox.containerWorkdir),
    side: "hostRoot",
    operations: hostOperations,
  });
}
