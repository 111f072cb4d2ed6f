export type SandboxMode = "off" | "non-main" | "all";
export type SandboxScope = "session" | "agent" | "shared";
/** `none` gives the sandbox a private copy of the agent's workspace. */
export type SandboxWorkspaceAccess = "none" | "ro" | "rw";

export interface SandboxSshConfig {
  /** `user@host:port`; the user and the port are optional. */
  target?: string | undefined;
  command: string;
  workspaceRoot: string;
  strictHostKeyChecking: boolean;
  updateHostKeys: boolean;
  identityFile?: string | undefined;
  certificateFile?: string | undefined;
  knownHostsFile?: string | undefined;
  /** Each `...Data` wins over its file. */
  identityData?: string | undefined;
  certificateData?: string | undefined;
  knownHostsData?: string | undefined;
}

export type SandboxUlimit = string | number | { soft?: number; hard?: number };

export interface SandboxDockerConfig {
  image: string;
  containerPrefix: string;
  workdir: string;
  readOnlyRoot: boolean;
  tmpfs: string[];
  network: string;
  capDrop: string[];
  user?: string | undefined;
  env?: Record<string, string> | undefined;
  setupCommand?: string | undefined;
  pidsLimit?: number | undefined;
  memory?: string | number | undefined;
  memorySwap?: string | number | undefined;
  cpus?: number | undefined;
  gpus?: string | undefined;
  ulimits?: Record<string, SandboxUlimit> | undefined;
  seccompProfile?: string | undefined;
  apparmorProfile?: string | undefined;
  dns?: string[] | undefined;
  extraHosts?: string[] | undefined;
  binds?: string[] | undefined;
}

/** One agent's settings, with every default filled in. */
export interface SandboxConfig {
  mode: SandboxMode;
  backend: string;
  scope: SandboxScope;
  workspaceAccess: SandboxWorkspaceAccess;
  /** Where the private copies of workspaces are kept, on the host. */
  workspaceRoot: string;
  /** 0 turns a limit off. */
  prune: { idleHours: number; maxAgeDays: number };
  ssh: SandboxSshConfig;
  docker: SandboxDockerConfig;
}
