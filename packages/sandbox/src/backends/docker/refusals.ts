import { realpath } from "node:fs/promises";
import { basename, join, posix } from "node:path";
import { HoldfastError } from "@holdfast/registry-core";
import type { SandboxDockerConfig } from "../../types/config.js";

/** One of `docker.binds`, checked. */
export interface Bind {
  /** With no symlink in it, so that the engine mounts what was checked. */
  source: string;
  target: string;
  options: string[];
}

const SYSTEM_PATHS = ["/boot", "/dev", "/etc", "/proc", "/root", "/run", "/sys", "/var/run"];
const ENGINE_PATHS = ["/var/lib/containerd", "/var/lib/containers", "/var/lib/docker"];
const HOME_PATHS = [
  ".aws",
  ".azure",
  ".cargo",
  ".colima",
  ".config",
  ".docker",
  ".git-credentials",
  ".gnupg",
  ".kube",
  ".local/share/containers",
  ".netrc",
  ".npmrc",
  ".ssh",
];
const SOCKET_NAMES = new Set(["docker.sock", "podman.sock"]);
const BIND_OPTIONS = new Set(["ro", "rw", "z", "Z", "cached", "delegated", "consistent"]);

export function refusal(key: string, problem: string, remedy: string): HoldfastError {
  const field = `sandbox.docker.${key}`;
  return new HoldfastError("SANDBOX_CONFIG_INVALID", `${field}: ${problem}`, { field, remedy });
}

export function checkContainerPrefix({ containerPrefix }: SandboxDockerConfig): void {
  if (/^[a-z0-9][\w.-]*$/i.test(containerPrefix)) return;
  const remedy = 'Use letters, digits, "_", "." and "-", with a letter or digit first.';
  throw refusal("containerPrefix", "it cannot start a container's name.", remedy);
}

/** Refuses the settings that would open the container to the host. */
export function checkIsolation(docker: SandboxDockerConfig): void {
  // `name=host` is Docker's long form, and `ns:` is Podman's way into a namespace.
  if (/^(?:.*,)?(?:name=)?(?:host(?:$|[,:])|container:|ns:)/i.test(docker.network.trim())) {
    const problem = `"${docker.network}" shares a network that is not the sandbox's own.`;
    throw refusal("network", problem, 'Use "none", "bridge" or a network that you made.');
  }
  for (const key of ["seccompProfile", "apparmorProfile"] as const) {
    if (docker[key]?.trim().toLowerCase() === "unconfined") {
      throw refusal(key, '"unconfined" turns the profile off.', "Name a profile, or leave it out.");
    }
  }
  if (!/^[a-z0-9]/i.test(docker.image)) {
    throw refusal("image", `"${docker.image}" is no image name.`, "Write it as NAME:TAG.");
  }
  if (!posix.isAbsolute(docker.workdir) || posix.resolve(docker.workdir) === "/") {
    const problem = `the workspace cannot be mounted at "${docker.workdir}".`;
    throw refusal("workdir", problem, 'Use a full path, such as "/workspace".');
  }
}

/** `reserved` are the paths in the container that a bind may neither cover nor enter. */
export async function checkedBinds(
  binds: readonly string[],
  reserved: readonly string[],
  env: NodeJS.ProcessEnv,
): Promise<Bind[]> {
  if (binds.length === 0) return [];
  const forbidden = await forbiddenPaths(env);
  return Promise.all(binds.map((bind) => checkedBind(bind, reserved, forbidden)));
}

async function checkedBind(
  bind: string,
  reserved: readonly string[],
  forbidden: readonly string[],
): Promise<Bind> {
  const refuse = (problem: string, remedy: string): HoldfastError =>
    refusal("binds", `"${bind}" ${problem}`, remedy);

  const [written = "", target = "", mode, ...rest] = bind.trim().split(":");
  const options = mode?.split(",") ?? [];
  const wellFormed =
    posix.isAbsolute(written) &&
    posix.isAbsolute(target) &&
    rest.length === 0 &&
    options.every((option) => BIND_OPTIONS.has(option));
  if (!wellFormed) {
    throw refuse("is not valid.", "Write /HOST/PATH:/CONTAINER/PATH, and :ro if it is read-only.");
  }

  const source = await realpath(written).catch(() => undefined);
  for (const path of [posix.resolve(written), source ?? written]) {
    const exposed = SOCKET_NAMES.has(basename(path))
      ? path
      : forbidden.find((other) => overlap(path, other));
    if (exposed) throw refuse(`would expose ${exposed}.`, "Bind a directory that holds only data.");
  }
  // An engine would make a missing one, owned by root.
  if (!source) throw refuse("names a host path that does not exist.", "Make it first.");
  if (source.includes(":")) throw refuse(`leads to ${source}, which has a colon.`, "Rename it.");

  const covered = reserved.find((path) => overlap(posix.resolve(target), path));
  if (covered) throw refuse(`overlaps ${covered} in the container.`, "Mount it somewhere else.");
  return { source, target: posix.resolve(target), options };
}

/** Each as written and as resolved, since `/var/run` or `~/.ssh` may be a symlink itself. */
async function forbiddenPaths(env: NodeJS.ProcessEnv): Promise<string[]> {
  const { HOME: home, DOCKER_HOST, CONTAINER_HOST } = env;
  const sockets = [DOCKER_HOST, CONTAINER_HOST].map((url) => url?.match(/^unix:\/\/(.+)/)?.[1]);
  const written = [
    ...SYSTEM_PATHS,
    ...ENGINE_PATHS,
    ...(home ? HOME_PATHS.map((path) => join(home, path)) : []),
    ...sockets,
    env.DOCKER_CONFIG,
    env.SSH_AUTH_SOCK,
    env.XDG_RUNTIME_DIR,
  ].filter((path): path is string => Boolean(path));
  const resolved = await Promise.all(written.map((path) => realpath(path).catch(() => path)));
  return [...written, ...resolved];
}

/** Whether one path is the other, or lies inside it. */
function overlap(a: string, b: string): boolean {
  const [first, second] = [posix.join(a, "/"), posix.join(b, "/")];
  return first.startsWith(second) || second.startsWith(first);
}
