import { createDefaultBridge } from "../bridge/index.js";
import type { CreateSandboxBackendParams, SandboxBackendHandle } from "../types/backend.js";
import type { SandboxFsBridge } from "../types/bridge.js";

const ASYNC_METHODS = [
  "readFile",
  "readFileWithSource",
  "writeFile",
  "createFileExclusive",
  "mkdirp",
  "remove",
  "rename",
  "copyFile",
  "stat",
  "readDirectory",
  "resolvePinnedMutationTarget",
] as const;

export function bridgeOf(
  handle: SandboxBackendHandle,
  params: CreateSandboxBackendParams,
): SandboxFsBridge {
  const sandbox = {
    workspaceDir: params.workspaceDir,
    agentWorkspaceDir: params.agentWorkspaceDir,
    workspaceAccess: params.cfg.workspaceAccess,
    containerName: handle.runtimeId,
    containerWorkdir: handle.workdir,
    docker: params.cfg.docker,
    backend: handle,
  };
  return handle.createFsBridge?.({ sandbox }) ?? createDefaultBridge({ sandbox });
}

/** The same bridge, with each operation passed through `guard`. */
export function guardedBridge(
  bridge: SandboxFsBridge,
  guard: (work: () => Promise<unknown>) => Promise<unknown>,
): SandboxFsBridge {
  const guarded: Record<string, unknown> = {
    pathMappings: bridge.pathMappings,
    resolvePath: bridge.resolvePath.bind(bridge),
  };
  for (const name of ASYNC_METHODS) {
    const method = Reflect.get(bridge, name) as ((params: unknown) => Promise<unknown>) | undefined;
    if (method) guarded[name] = (params: unknown) => guard(() => method.call(bridge, params));
  }
  return guarded as unknown as SandboxFsBridge;
}
