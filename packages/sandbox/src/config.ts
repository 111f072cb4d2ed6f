import { homedir } from "node:os";
import { resolve } from "node:path";
import {
  HoldfastError,
  type HostConfig,
  isPlainObject,
  type Secrets,
  valueAt,
} from "@holdfast/registry-core";
import type {
  SandboxConfig,
  SandboxDockerConfig,
  SandboxMode,
  SandboxSshConfig,
} from "./types/config.js";

/** A `sandbox` block as it is written. */
export interface SandboxSettings extends Partial<Omit<SandboxConfig, "prune" | "ssh" | "docker">> {
  prune?: Partial<SandboxConfig["prune"]>;
  ssh?: Partial<SandboxSshConfig>;
  docker?: Partial<SandboxDockerConfig>;
}

export interface ResolveOptions {
  /** The default of `workspaceRoot`. */
  workspaceRoot: string;
  /** Where the config's relative paths start. By default, the current directory. */
  baseDir?: string | undefined;
}

const SSH_FILES = ["identity", "certificate", "knownHosts"] as const;

/** Without `agentId`, the settings of `agents.defaults` alone. */
export function resolveSandboxConfig(
  hostConfig: HostConfig,
  agentId: string | undefined,
  { workspaceRoot, baseDir = "" }: ResolveOptions,
): SandboxConfig {
  const common = defaultSettings(hostConfig);
  const own = agentSettings(hostConfig).find(([id]) => id === agentId?.toLowerCase())?.[1] ?? {};
  const scope = own.scope ?? common.scope ?? "agent";
  // No one agent may shape a runtime that all of them share.
  const ownRuntime = scope === "shared" ? {} : own;
  return {
    mode: own.mode ?? common.mode ?? "off",
    backend: (own.backend ?? common.backend ?? "local").trim().toLowerCase(),
    scope,
    workspaceAccess: own.workspaceAccess ?? common.workspaceAccess ?? "none",
    workspaceRoot: hostPath(own.workspaceRoot ?? common.workspaceRoot ?? workspaceRoot, baseDir),
    prune: { idleHours: 24, maxAgeDays: 7, ...common.prune, ...ownRuntime.prune },
    ssh: sshConfig(common.ssh ?? {}, ownRuntime.ssh ?? {}, baseDir),
    docker: dockerConfig(common.docker ?? {}, ownRuntime.docker ?? {}),
  };
}

function sshConfig(
  common: Partial<SandboxSshConfig>,
  own: Partial<SandboxSshConfig>,
  baseDir: string,
): SandboxSshConfig {
  const ssh: SandboxSshConfig = {
    command: "ssh",
    workspaceRoot: "/tmp/holdfast-sandboxes",
    strictHostKeyChecking: true,
    updateHostKeys: true,
    ...common,
    ...own,
  };
  for (const name of SSH_FILES) {
    // Inline data wins over a file, but the defaults' data not over the agent's own file.
    if (own[`${name}File`] && !own[`${name}Data`]) delete ssh[`${name}Data`];
    const file = ssh[`${name}File`];
    if (file) ssh[`${name}File`] = hostPath(file, baseDir);
  }
  return ssh;
}

function dockerConfig(
  common: Partial<SandboxDockerConfig>,
  own: Partial<SandboxDockerConfig>,
): SandboxDockerConfig {
  const setupLines = [own.setupCommand ?? common.setupCommand ?? []].flat();
  return {
    image: "debian:stable-slim",
    containerPrefix: "holdfast-sbx-",
    workdir: "/workspace",
    readOnlyRoot: true,
    tmpfs: ["/tmp", "/var/tmp", "/run"],
    network: "none",
    capDrop: ["ALL"],
    ...common,
    ...own,
    setupCommand: setupLines.join("\n") || undefined,
    ...(common.env && own.env && { env: { ...common.env, ...own.env } }),
    ...(common.ulimits && own.ulimits && { ulimits: { ...common.ulimits, ...own.ulimits } }),
    ...(common.binds && own.binds && { binds: [...common.binds, ...own.binds] }),
  };
}

function hostPath(path: string, baseDir: string): string {
  return resolve(
    baseDir,
    path.replace(/^~(?=\/|$)/, () => homedir()),
  );
}

/** For the path of every tool call, which needs no other setting. */
export function modesOf(hostConfig: HostConfig): (agentId: string) => SandboxMode {
  const common = defaultSettings(hostConfig).mode ?? "off";
  const own = new Map(agentSettings(hostConfig).toReversed());
  return (agentId) => own.get(agentId)?.mode ?? common;
}

/** Each `workspaceAccess` that an agent with sandboxing on has. */
export function workspaceAccessInUse(hostConfig: HostConfig): SandboxConfig["workspaceAccess"][] {
  const common = defaultSettings(hostConfig);
  const blocks = [common, ...agentSettings(hostConfig).map(([, own]) => ({ ...common, ...own }))];
  return blocks.flatMap(({ mode = "off", workspaceAccess = "none" }) =>
    mode === "off" ? [] : workspaceAccess,
  );
}

export function refuseSecretReferences({ ssh }: SandboxConfig): void {
  const name = SSH_FILES.find((it) => isPlainObject(ssh[`${it}Data`]));
  if (!name) return;
  const problem = `sandbox.ssh.${name}Data is a reference to a secret, which Holdfast cannot follow.`;
  const remedy = `Write "\${NAME}" to take it from the environment, or use ${name}File.`;
  throw new HoldfastError("SANDBOX_CONFIG_INVALID", problem, { field: `ssh.${name}Data`, remedy });
}

/** Keeps the private keys that are written in the config out of logs and errors. */
export function concealSandboxKeys(hostConfig: HostConfig, secrets: Secrets): void {
  const blocks = [defaultSettings(hostConfig), ...agentSettings(hostConfig).map(([, it]) => it)];
  for (const key of blocks.flatMap(({ ssh }) => ssh?.identityData ?? [])) {
    if (typeof key !== "string") continue;
    secrets.add(key.trim());
    // A message may quote one line of it, or give it with other line ends.
    for (const line of key.match(/[A-Za-z0-9+/=]{32,}/g) ?? []) secrets.add(line);
  }
}

function defaultSettings(hostConfig: HostConfig): SandboxSettings {
  return valueAt(hostConfig, "agents.defaults.sandbox") ?? {};
}

/** The agents that have a block of their own, from `agents.entries` and then `agents.list`. */
function agentSettings(hostConfig: HostConfig): [id: string, settings: SandboxSettings][] {
  const entries = valueAt(hostConfig, "agents.entries");
  const list = valueAt(hostConfig, "agents.list");
  const agents: [unknown, unknown][] = isPlainObject(entries) ? Object.entries(entries) : [];
  if (Array.isArray(list)) for (const agent of list) agents.push([valueAt(agent, "id"), agent]);
  return agents.flatMap(([id, agent]) => {
    const settings = valueAt(agent, "sandbox");
    if (typeof id !== "string" || !isPlainObject(settings)) return [];
    return [[id.trim().toLowerCase(), settings]];
  });
}
