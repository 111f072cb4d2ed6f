import type { SandboxBackendHandle } from "./backend.js";
import type { SandboxDockerConfig, SandboxWorkspaceAccess } from "./config.js";

export interface SandboxFsBridgeContext {
  workspaceDir: string;
  agentWorkspaceDir: string;
  workspaceAccess: SandboxWorkspaceAccess;
  containerName: string;
  containerWorkdir: string;
  docker: Partial<SandboxDockerConfig>;
  skillsWorkspaceDir?: string | undefined;
  backend?: Pick<SandboxBackendHandle, "runShellCommand"> | undefined;
}

export interface SandboxFsOptions {
  /** Where a relative path starts. By default, the workspace. */
  cwd?: string | undefined;
  signal?: AbortSignal | undefined;
}

export interface SandboxFileParams extends SandboxFsOptions {
  filePath: string;
}

export interface SandboxReadParams extends SandboxFileParams {
  maxBytes?: number | undefined;
}

export interface SandboxMutationParams extends SandboxFileParams {
  /** From `resolvePinnedMutationTarget`. The change fails if the path now leads elsewhere. */
  pinnedPath?: string | undefined;
}

export interface SandboxWriteParams extends SandboxMutationParams {
  data: Buffer | string;
  encoding?: BufferEncoding | undefined;
  mkdir?: boolean | undefined;
}

export interface SandboxRemoveParams extends SandboxMutationParams {
  recursive?: boolean | undefined;
  force?: boolean | undefined;
}

export interface SandboxCopyParams extends SandboxFsOptions {
  sourcePath: string;
  destinationPath: string;
  mkdir?: boolean | undefined;
  pinnedPath?: string | undefined;
}

export interface SandboxResolvedPath {
  hostPath?: string | undefined;
  relativePath: string;
  containerPath: string;
}

export interface SandboxFsStat {
  type: "file" | "directory" | "other";
  size: number;
  mtimeMs: number;
}

export type SandboxMutation = "write" | "create" | "mkdir" | "remove" | "copy-destination";

/** The files of a runtime. */
export interface SandboxFsBridge {
  readonly pathMappings?: readonly { hostRoot: string; containerRoot: string }[] | undefined;
  resolvePath(params: SandboxFileParams): SandboxResolvedPath;
  readFile(params: SandboxReadParams): Promise<Buffer>;
  readFileWithSource?(
    params: SandboxReadParams,
  ): Promise<{ data: Buffer; canonicalPath: string; workspaceRelativePath?: string }>;
  writeFile(params: SandboxWriteParams): Promise<void>;
  createFileExclusive?(params: SandboxWriteParams): Promise<"created" | "exists">;
  mkdirp(params: SandboxMutationParams): Promise<void>;
  remove(params: SandboxRemoveParams): Promise<void>;
  rename(params: SandboxFsOptions & { from: string; to: string }): Promise<void>;
  copyFile?(params: SandboxCopyParams): Promise<void>;
  stat(params: SandboxFileParams): Promise<SandboxFsStat | null>;
  readDirectory?(params: SandboxFileParams): Promise<{ name: string; isDirectory: boolean }[]>;
  resolvePinnedMutationTarget?(
    params: SandboxFileParams & { action: SandboxMutation },
  ): Promise<{ policyPath: string; pinnedPath: string }>;
}
