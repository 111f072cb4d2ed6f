import type { HostConfig, Registry } from "@holdfast/registry-core";

/** OpenClaw's free functions take no `api`, so the config that they are given tells the host. */
const owners = new WeakMap<HostConfig, Registry>();

/** Marks `api.config` as this registry's, and gives the getter that marks later configs. */
export function claimConfig(registry: Registry): () => HostConfig {
  const current = (): HostConfig => {
    owners.set(registry.config, registry);
    return registry.config;
  };
  current();
  return current;
}

export function ownerOf(config: HostConfig | undefined): Registry | undefined {
  return config && owners.get(config);
}
