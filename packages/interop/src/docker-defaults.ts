import { type HostConfig, isPlainObject, valueAt } from "@holdfast/registry-core";
import { findAll } from "./openclaw-config.js";
import { AGENTS } from "./openclaw-settings.js";

const DEFAULTS = "agents.defaults.sandbox";

/**
 * The `docker` settings of sandboxes that are on and name no backend. OpenClaw would run those in
 * Docker, and Holdfast runs them under bubblewrap.
 */
export function unappliedDockerSettingsIn(config: HostConfig): string[] {
  const common = { path: DEFAULTS.split("."), value: valueAt(config, DEFAULTS) };
  const agents = AGENTS.flatMap((agent) => findAll(config, `${agent}.sandbox`));
  const fields = [common, ...agents].flatMap((own) => {
    const setting = (name: string): unknown =>
      valueAt(own.value, name) ?? valueAt(common.value, name);
    if ((setting("mode") ?? "off") === "off" || setting("backend") !== undefined) return [];
    return [common, own].flatMap(({ path, value }) =>
      dockerKeysOf(value).map((key) => [...path, "docker", key].join(".")),
    );
  });
  return [...new Set(fields)];
}

function dockerKeysOf(sandbox: unknown): string[] {
  const docker = valueAt(sandbox, "docker");
  return isPlainObject(docker) ? Object.keys(docker) : [];
}
