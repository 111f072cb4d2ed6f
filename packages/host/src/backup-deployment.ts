import type { HostConfig } from "@holdfast/registry-core";
import { sqliteTransfer, type StoreTransfer } from "@holdfast/store/backup";
import { readValidConfig } from "./contracts.js";
import { type DataPaths, dataPaths } from "./data-dir.js";
import type { HostOptions } from "./options.js";
import { describeStore, storeConfigOf } from "./store-config.js";

export interface BackupProgress {
  step: "exporting" | "checking" | "importing";
  files: number;
  records: number;
}

export interface BackupOptions extends Pick<
  HostOptions,
  "dataDir" | "configFile" | "config" | "variables"
> {
  signal?: AbortSignal | undefined;
  onProgress?: ((progress: BackupProgress) => void) | undefined;
}

/** The deployment that is exported, or imported into. Nothing of it is open yet. */
export interface Deployment {
  readonly config: HostConfig;
  readonly paths: DataPaths;
  readonly isSqlite: boolean;
  /** Without a login. */
  readonly storeName: string;
  /** Runs `work`, and closes the connection. */
  transfer<T>(work: (transfer: StoreTransfer) => Promise<T>): Promise<T>;
}

export async function deploymentOf(options: BackupOptions): Promise<Deployment> {
  const { config } = await readValidConfig(options);
  const paths = dataPaths(options.dataDir);
  const postgres = storeConfigOf({}, config);
  return {
    config,
    paths,
    isSqlite: !postgres,
    storeName: postgres ? describeStore(postgres) : paths.store,
    async transfer(work) {
      const transfer = postgres
        ? await (await import("@holdfast/store/postgres")).postgresTransfer(postgres)
        : sqliteTransfer({ file: paths.store });
      return work(transfer).finally(() => transfer.close());
    },
  };
}
