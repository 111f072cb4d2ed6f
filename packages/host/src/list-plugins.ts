import { existsSync } from "node:fs";
import type { DiscoveredPlugin } from "@holdfast/loader";
import { createRegistry, provide, storePort } from "@holdfast/registry-core";
import { configForPlugins } from "./config.js";
import { hostContracts, readValidConfig } from "./contracts.js";
import { dataPaths } from "./data-dir.js";
import type { HostOptions } from "./options.js";
import { openHostStore } from "./store.js";
import { storeConfigOf } from "./store-config.js";

/** The plugins that a host would find. It runs no plugin code and creates no data directory. */
export async function listPlugins(options: HostOptions): Promise<DiscoveredPlugin[]> {
  const checked = await readValidConfig(options);
  const config = configForPlugins(checked);
  const { plugins } = hostContracts(options);
  const hasStore =
    storeConfigOf(options, checked.config) ?? existsSync(dataPaths(options.dataDir).store);
  const opened = hasStore ? await openHostStore(options, checked.config) : undefined;
  try {
    const ports = opened ? [provide(storePort, opened.store)] : [];
    await using registry = createRegistry({ contracts: [plugins], ports, config });
    return await registry.get(plugins).discover();
  } finally {
    await opened?.close();
  }
}
