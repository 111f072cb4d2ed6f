import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { isAbsolute, join } from "node:path";
import { HoldfastError } from "@holdfast/registry-core";
import type { SandboxSshConfig } from "../../types/config.js";
import { parseTarget } from "./target.js";

/** Also how long a shared connection outlives a host that crashed. */
const IDLE_SECONDS = 60;

/** Writes an ssh config and any inline keys into the private `dir`. Gives the config's path. */
export function writeSshConfig(
  dir: string,
  ssh: SandboxSshConfig,
  { controlPath, prefix = "" }: { controlPath?: string; prefix?: string } = {},
): string {
  const { user, port } = parseTarget(ssh.target);
  const write = (name: string, text: string): string => {
    const path = join(dir, prefix + name);
    const isWritten = existsSync(path) && readFileSync(path, "utf8") === text;
    if (!isWritten) writeFileSync(path, text, { mode: 0o600 });
    return path;
  };
  const fileOf = (kind: "identity" | "certificate" | "knownHosts"): string | undefined => {
    const data = ssh[`${kind}Data`];
    return data?.trim() ? write(kind, asOpenSshReadsIt(data)) : ssh[`${kind}File`];
  };
  const identity = existing(fileOf("identity"), "identityFile");
  const certificate = existing(fileOf("certificate"), "certificateFile");
  // A key that nobody checked is not added to the user's own list.
  const knownHosts = fileOf("knownHosts") ?? (ssh.strictHostKeyChecking ? undefined : "/dev/null");

  const options = {
    User: user,
    Port: port,
    BatchMode: "yes",
    ConnectTimeout: "5",
    ServerAliveInterval: "15",
    ServerAliveCountMax: "3",
    StrictHostKeyChecking: ssh.strictHostKeyChecking ? "yes" : "no",
    UpdateHostKeys: ssh.updateHostKeys ? "yes" : "no",
    UserKnownHostsFile: quotedPath(knownHosts),
    IdentityFile: quotedPath(identity),
    CertificateFile: quotedPath(certificate),
    IdentitiesOnly: identity && "yes",
    // The client shares its stderr and its input with the command.
    LogLevel: "ERROR",
    EscapeChar: "none",
    ControlPath: quotedPath(controlPath),
    ControlMaster: controlPath && "auto",
    ControlPersist: controlPath && String(IDLE_SECONDS),
  };
  const lines = Object.entries(options).filter(([, value]) => value);
  return write("config", lines.map(([name, value]) => `${name} ${value}\n`).join(""));
}

export function hasInlineKeys(ssh: SandboxSshConfig): boolean {
  return [ssh.identityData, ssh.certificateData, ssh.knownHostsData].some((data) => data?.trim());
}

/** Pasted keys come with a BOM, CRLF, indentation or a typed "\n", and lack the last newline. */
function asOpenSshReadsIt(data: string): string {
  const lines = data.split(/[\r\n]|\\[rn]/).map((line) => line.trim());
  return `${lines.filter(Boolean).join("\n")}\n`;
}

/** ssh would skip a missing key, and report only that the login was refused. */
function existing(path: string | undefined, field: string): string | undefined {
  if (!path || !isAbsolute(path) || existsSync(path)) return path;
  const problem = `sandbox.ssh.${field} names ${path}, which does not exist.`;
  throw new HoldfastError("SANDBOX_CONFIG_INVALID", problem, { field: `ssh.${field}` });
}

function quotedPath(path: string | undefined): string | undefined {
  if (!path) return undefined;
  if (/[\r\n]|\$\{/.test(path)) {
    const problem = `ssh cannot read ${JSON.stringify(path)}: it has a line break or "\${".`;
    throw new HoldfastError("SANDBOX_CONFIG_INVALID", problem, { field: "ssh" });
  }
  return `"${path.replace(/["\\]/g, "\\$&").replaceAll("%", "%%")}"`;
}
