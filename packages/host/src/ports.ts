import { createVault, type StoreVault } from "@holdfast/instance-services";
import {
  jobsPort,
  type Log,
  provide,
  type ProvidedPort,
  type Registry,
  storePort,
  vaultPort,
} from "@holdfast/registry-core";
import { dataPaths } from "./data-dir.js";
import type { HostOptions } from "./options.js";
import { keySourceOf, sharedKeySourceOf } from "./secret-key.js";
import type { HostStore } from "./store.js";

/** What the data directory offers to contracts. `registry` is asked for only once they use it. */
export function hostPorts(
  { dataDir, variables }: HostOptions,
  { kind, store, jobs }: HostStore,
  registry: () => Registry,
): { ports: ProvidedPort[]; vault: StoreVault } {
  const paths = dataPaths(dataDir);
  // Through the registry, which hides secrets.
  const log: Log = (level, message) => registry().logger[level](message);
  const sourceOf = kind === "postgres" ? sharedKeySourceOf : keySourceOf;
  const key = sourceOf(paths, variables, (read) => registry().secrets.add(read));
  const vault = createVault({ store, key, log });
  const ports = [provide(storePort, store), provide(jobsPort, jobs), provide(vaultPort, vault)];
  return { ports, vault };
}
