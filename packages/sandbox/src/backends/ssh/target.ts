import { HoldfastError } from "@holdfast/registry-core";

export interface SshTarget {
  user: string | undefined;
  host: string;
  port: string | undefined;
}

// No part can begin with a dash or hold a space, so none can be read as an option.
const TARGET = /^(?:(\w[\w.@-]*)@)?(?:(\w[\w.-]*)|\[([\da-f:][\da-f:.]*)\])(?::(\d{1,5}))?$/i;

export function parseTarget(target: string | undefined): SshTarget {
  const [, user, name, address, port] = TARGET.exec(target?.trim() ?? "") ?? [];
  const host = name ?? address;
  const portNumber = Number(port ?? 22);
  if (host && portNumber >= 1 && portNumber <= 65_535) return { user, host, port };

  // The value stays out of the message: people put a password in it.
  const problem = target?.trim()
    ? "sandbox.ssh.target is not a valid target."
    : "The ssh backend needs sandbox.ssh.target.";
  throw new HoldfastError("SANDBOX_CONFIG_INVALID", problem, {
    field: "ssh.target",
    remedy: "Write it as user@host:port. User and port are optional; put IPv6 in brackets.",
  });
}

/** The same for every spelling of one target. */
export function formatTarget({ user, host, port = "22" }: SshTarget): string {
  const machine = host.includes(":") ? `[${host}]` : host;
  const suffix = Number(port) === 22 ? "" : `:${Number(port)}`;
  return `${user ? `${user}@` : ""}${machine.toLowerCase()}${suffix}`;
}
