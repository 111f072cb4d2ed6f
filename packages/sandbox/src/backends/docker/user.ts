import type { EngineFacts } from "./engine.js";
import { refusal } from "./refusals.js";

/** The flags that make a command's files belong to `owner`, who owns the workspace on the host. */
export function userFlags(
  { name, rootless }: EngineFacts,
  configured: string | undefined,
  owner: { uid: number; gid: number },
): string[] {
  const ownerIds = `${owner.uid}:${owner.gid}`;
  if (!rootless) return ["--user", configured ?? ownerIds];
  // Rootless Docker maps the container's root, and nobody else, to the user who runs it.
  if (name === "docker") return ["--user", configured ?? "0:0"];
  if (configured === undefined) return ["--userns", "keep-id", "--user", ownerIds];

  const [, uid, gid = uid] = /^(\d+)(?::(\d+))?$/.exec(configured) ?? [];
  if (uid === undefined) {
    const problem = `rootless Podman cannot map the workspace's owner to "${configured}".`;
    throw refusal("user", problem, "Write it in numbers, as UID or UID:GID.");
  }
  // Root is mapped to the user already.
  const mapping = Number(uid) === 0 ? [] : ["--userns", `keep-id:uid=${uid},gid=${gid}`];
  return [...mapping, "--user", `${uid}:${gid}`];
}
