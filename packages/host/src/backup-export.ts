import { existsSync } from "node:fs";
import type { Writable } from "node:stream";
import { HoldfastError } from "@holdfast/registry-core";
import { type Totals, writeArchive } from "@holdfast/store/backup";
import { type BackupOptions, type Deployment, deploymentOf } from "./backup-deployment.js";
import { SECRETS, travelling } from "./backup-records.js";
import { shelvesOf } from "./backup-shelves.js";
import { findDiskIds, findLeftBehind, findStorages, type LeftBehind } from "./backup-survey.js";
import { keySourceOf } from "./secret-key.js";
import { openStorage } from "./storage.js";
import { openHostStore } from "./store.js";

/** Of files that a warning names. */
const MOST_NAMED = 5;

export interface BackupReport extends Totals {
  /** Which store was read or written. */
  store: string;
  /** What the exported deployment has, and the archive has not. */
  leftBehind: LeftBehind[];
  warnings: string[];
}

/** What an archive's manifest says of the deployment that it was made of. */
export type Origin = {
  dataDir: string;
  diskIds: string[];
  storageFolders: string[];
  leftBehind: LeftBehind[];
};

/** Writes an archive of a deployment, whose hosts may be running, and ends `out`. */
export async function exportStore(options: BackupOptions, out: Writable): Promise<BackupReport> {
  const { signal, onProgress } = options;
  const deployment = await deploymentOf(options);
  const { config, paths, storeName } = deployment;
  if (deployment.isSqlite && !existsSync(paths.store)) throw unused(paths.root);

  const origin = await originOf(options, deployment);
  const special = new Set<string>();
  const shelves = shelvesOf({
    paths,
    storage: await openStorage(config, paths),
    storageFolders: origin.storageFolders,
    onSpecial: (path) => special.add(path),
  });
  const { unsettled, ...totals } = await deployment.transfer((transfer) =>
    writeArchive(
      {
        origin,
        shelves,
        records: travelling(transfer.snapshot()),
        signal,
        onProgress: (done) => onProgress?.({ step: "exporting", ...done }),
      },
      out,
    ),
  );
  const warnings = [
    ...warningOf("These are no plain files, and were left out", [...special]),
    ...warningOf("These kept changing, so their copies may not be whole", unsettled),
  ];
  return { store: storeName, ...totals, leftBehind: origin.leftBehind, warnings };
}

function unused(place: string): HoldfastError {
  const remedy = "Give the same --config and --data as to the host.";
  return new HoldfastError("NO_STORE", `No host has used ${place}.`, { remedy });
}

async function originOf(options: BackupOptions, deployment: Deployment): Promise<Origin> {
  const { config, paths, isSqlite, storeName } = deployment;
  const opened = await openHostStore(options, config);
  try {
    // Opening makes a missing schema, so a wrong name would give a backup of nothing.
    const { records } = await opened.store.list({ limit: 1 });
    if (!isSqlite && records.length === 0) throw unused(`the store ${storeName}`);

    const storages = await findStorages(paths, config, opened.store);
    const leftBehind = await findLeftBehind(paths, storages);
    if (options.configFile) {
      const advice = "copy it, and the plugins that it loads";
      leftBehind.unshift({ what: "the config", where: options.configFile, advice });
    }
    if ((await opened.store.count({ prefix: SECRETS })) > 0) {
      const where = keySourceOf(paths, options.variables).name;
      const advice = "keep it apart from the archive, whose secrets nothing else opens";
      leftBehind.unshift({ what: "the deployment key", where, advice });
    }
    if (!isSqlite) {
      const advice = "copy it; this archive has only the files that this replica can reach";
      leftBehind.push({ what: "what other replicas keep", where: "their own disks", advice });
    }
    const diskIds = await findDiskIds(paths);
    return { dataDir: paths.root, diskIds, storageFolders: storages.inside, leftBehind };
  } finally {
    await opened.close();
  }
}

function warningOf(problem: string, paths: readonly string[]): string[] {
  if (paths.length === 0) return [];
  const more = paths.length > MOST_NAMED ? ` and ${paths.length - MOST_NAMED} more` : "";
  return [`${problem}: ${paths.slice(0, MOST_NAMED).join(", ")}${more}.`];
}
