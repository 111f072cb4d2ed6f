import { type HostConfig, valueAt } from "@holdfast/registry-core";

const GROUPS: Record<string, string> = {
  exec: "group:runtime",
  read: "group:fs",
  write: "group:fs",
};

/** In OpenClaw `tools.allow` lists all that an agent may use, so one without `exec` forbids it. */
export function isAllowed(config: HostConfig, name: string): boolean {
  const allowed = valueAt(config, "tools.allow");
  if (!Array.isArray(allowed) || allowed.length === 0) return true;
  const names = [name, GROUPS[name], "sandbox-tools", "*"];
  return allowed.some((entry) => names.includes(String(entry).trim().toLowerCase()));
}
