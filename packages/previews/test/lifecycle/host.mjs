// A small host on a directory, for tests and for the processes that they start.
import { join } from "node:path";
import { createVault } from "@holdfast/instance-services";
import { previewsContract } from "@holdfast/previews";
import { createRegistry, jobsPort, provide, storePort, vaultPort } from "@holdfast/registry-core";
import { openSqliteStore, storeJobs } from "@holdfast/store";

const KEY = "5e".repeat(32);

export async function openHost({ dir, config, clock, beforeCommit, afterCommit }) {
  const real = await openSqliteStore({ file: join(dir, "store.sqlite"), clock });
  const store = {
    ...real,
    async commit(checks, writes) {
      await beforeCommit?.(writes);
      const result = await real.commit(checks, writes);
      if (result.ok) await afterCommit?.(writes);
      return result;
    },
  };
  const logs = [];
  const forksDir = join(dir, "forks");
  const contract = previewsContract({ forksDir, baseDir: dir });
  const registry = createRegistry({
    contracts: [contract],
    ports: [
      provide(storePort, store),
      provide(vaultPort, createVault({ store, key: KEY })),
      provide(jobsPort, storeJobs({ store, clock })),
    ],
    config: { previews: config },
    clock,
    log: (_level, message) => logs.push(message),
  });
  let closing;
  return {
    previews: registry.get(contract),
    registry,
    store: real,
    logs,
    forksDir,
    close: () => (closing ??= registry.close().finally(() => real.close())),
  };
}
