import { stat } from "node:fs/promises";
import { posix } from "node:path";
import { type Mount, mountsOf } from "../../bridge/mounts.js";
import type { CreateSandboxBackendParams } from "../../types/backend.js";
import type { SandboxDockerConfig, SandboxUlimit } from "../../types/config.js";
import type { Engine, EngineFacts } from "./engine.js";
import { type Bind, checkedBinds, checkIsolation, refusal } from "./refusals.js";
import { userFlags } from "./user.js";

const PODMAN_INIT = "/run/podman-init";

/** The flags of `create` that follow from the settings. */
export async function createFlags(
  engine: Engine,
  params: CreateSandboxBackendParams,
): Promise<string[]> {
  const { docker, workspaceAccess } = params.cfg;
  checkIsolation(docker);
  const mounts = mountsOf({ ...params, workspaceAccess }, docker.workdir);
  const reserved = mounts.map(({ containerRoot }) => containerRoot);
  if (engine.name === "podman") reserved.push(PODMAN_INIT);
  const binds = await checkedBinds(docker.binds ?? [], reserved, engine.env);
  const facts = await engine.facts();

  return [
    "--init",
    ...isolationFlags(facts, docker),
    ...userFlags(facts, docker.user, await stat(params.workspaceDir)),
    ...limitFlags(docker),
    ...each("--dns", docker.dns),
    ...each("--add-host", docker.extraHosts),
    ...each("--tmpfs", tmpfsOf(facts, docker)),
    ...each(
      "--mount",
      mounts.map((mount) => mountValue(mount, workspaceAccess === "ro")),
    ),
    ...each("--volume", binds.map(volumeValue)),
    ...one("--workdir", docker.workdir),
  ];
}

function isolationFlags({ name, remote }: EngineFacts, docker: SandboxDockerConfig): string[] {
  return [
    ...one("--security-opt", "no-new-privileges"),
    ...one("--security-opt", docker.seccompProfile && `seccomp=${docker.seccompProfile}`),
    ...one("--security-opt", docker.apparmorProfile && `apparmor=${docker.apparmorProfile}`),
    ...each("--cap-drop", docker.capDrop),
    // A blank one would mean the engine's default, which has a way out.
    ...one("--network", docker.network.trim() || "none"),
    ...(docker.readOnlyRoot ? ["--read-only"] : []),
    // Podman would copy the host's proxy variables in, and they may hold a password.
    ...(name === "podman" && !remote ? ["--http-proxy=false"] : []),
  ];
}

function limitFlags(docker: SandboxDockerConfig): string[] {
  return [
    ...one("--pids-limit", docker.pidsLimit),
    ...one("--memory", docker.memory),
    ...one("--memory-swap", docker.memorySwap),
    ...one("--cpus", docker.cpus),
    ...one("--gpus", docker.gpus),
    ...each("--ulimit", Object.entries(docker.ulimits ?? {}).map(ulimitValue)),
  ];
}

/** A mount on `/run` would hide Podman's init. Under `--read-only` it makes its own there. */
function tmpfsOf({ name }: EngineFacts, { tmpfs }: SandboxDockerConfig): string[] {
  if (name !== "podman") return tmpfs;
  return tmpfs.filter((entry) => posix.resolve(entry.replace(/:.*/, "")) !== "/run");
}

function ulimitValue([name, limit]: [string, SandboxUlimit]): string {
  if (typeof limit !== "object") return `${name}=${limit}`;
  const soft = limit.soft ?? limit.hard;
  if (soft === undefined) throw refusal("ulimits", `${name} is empty.`, "Give soft, hard or both.");
  return `${name}=${soft}:${limit.hard ?? soft}`;
}

/** `--mount` takes a line of CSV, so unlike `--volume` it can name any directory. */
function mountValue({ hostRoot: source, containerRoot: target }: Mount, readOnly: boolean): string {
  return ["type=bind", `source=${source}`, `target=${target}`, ...(readOnly ? ["readonly"] : [])]
    .map((cell) => (/[",\r\n]/.test(cell) ? `"${cell.replaceAll('"', '""')}"` : cell))
    .join(",");
}

function volumeValue({ source, target, options }: Bind): string {
  return [source, target, options.join(",")].filter(Boolean).join(":");
}

function one(flag: string, value: string | number | undefined): string[] {
  return value === undefined || value === "" ? [] : [flag, String(value)];
}

function each(flag: string, values: readonly string[] = []): string[] {
  return values.flatMap((value) => one(flag, value));
}
