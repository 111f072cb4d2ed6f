import { createVault, type StoreVault } from "@holdfast/instance-services";
import {
  filesPort,
  jobsPort,
  type Log,
  mediaPort,
  provide,
  type ProvidedPort,
  type Registry,
  type Store,
  storePort,
  vaultPort,
} from "@holdfast/registry-core";
import { directoryFiles, directoryMedia, storeJobs } from "@holdfast/store";
import { dataPaths } from "./data-dir.js";
import type { HostOptions } from "./options.js";
import { keySourceOf } from "./secret-key.js";

/** What the data directory offers to contracts. `registry` is asked for only once they use it. */
export function hostPorts(
  { dataDir, variables, clock }: HostOptions,
  store: Store,
  registry: () => Registry,
): { ports: ProvidedPort[]; vault: StoreVault } {
  const paths = dataPaths(dataDir);
  // Through the registry, which hides secrets.
  const log: Log = (level, message) => registry().logger[level](message);
  const key = keySourceOf(paths, variables, (read) => registry().secrets.add(read));
  const vault = createVault({ store, key, log });
  const ports = [
    provide(storePort, store),
    provide(filesPort, directoryFiles(paths.files)),
    provide(mediaPort, directoryMedia(paths.media)),
    provide(jobsPort, storeJobs({ store, clock, log })),
    provide(vaultPort, vault),
  ];
  return { ports, vault };
}
