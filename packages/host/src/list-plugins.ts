import { existsSync } from "node:fs";
import type { DiscoveredPlugin } from "@holdfast/loader";
import { createRegistry, provide, storePort } from "@holdfast/registry-core";
import { openSqliteStore } from "@holdfast/store";
import { configForPlugins } from "./config.js";
import { hostContracts, readValidConfig } from "./contracts.js";
import { dataPaths } from "./data-dir.js";
import type { HostOptions } from "./options.js";

/** The plugins that a host would find. It runs no plugin code and creates no data directory. */
export async function listPlugins(options: HostOptions): Promise<DiscoveredPlugin[]> {
  const config = configForPlugins(await readValidConfig(options));
  const { plugins } = hostContracts(options);
  const file = dataPaths(options.dataDir).store;
  const store = existsSync(file) ? await openSqliteStore({ file }) : undefined;
  try {
    const ports = store ? [provide(storePort, store)] : [];
    await using registry = createRegistry({ contracts: [plugins], ports, config });
    return await registry.get(plugins).discover();
  } finally {
    await store?.close();
  }
}
