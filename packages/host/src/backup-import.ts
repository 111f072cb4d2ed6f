import { isPlainObject } from "@holdfast/registry-core";
import {
  type ArchiveSource,
  checkArchive,
  type Destination,
  type Manifest,
  type RawRecord,
  restoreArchive,
} from "@holdfast/store/backup";
import { assertUnused, checkKey } from "./backup-checks.js";
import { type BackupOptions, deploymentOf } from "./backup-deployment.js";
import type { BackupReport, Origin } from "./backup-export.js";
import {
  IMPORTED,
  KEY_IN_USE,
  offTheirDisk,
  relocated,
  SECRETS,
  travelling,
} from "./backup-records.js";
import { shelvesOf } from "./backup-shelves.js";
import { prepareDataDir } from "./data-dir.js";
import { openStorage } from "./storage.js";

export interface ImportOptions extends BackupOptions {
  /** Imports the secrets even if the key at hand does not open them. */
  withoutKey?: boolean | undefined;
}

export interface ImportReport extends BackupReport {
  exportedAt: string;
}

/** Fills an unused deployment from an archive, which is read twice: first only to check it. */
export async function importStore(
  options: ImportOptions,
  source: ArchiveSource,
): Promise<ImportReport> {
  const { signal, onProgress, variables, withoutKey } = options;
  const deployment = await deploymentOf(options);
  const { config, paths } = deployment;
  await assertUnused(deployment);

  const storage = await openStorage(config, paths);
  const destination = (step: "checking" | "importing"): Destination => ({
    shelvesFor: (manifest) => shelvesOf({ paths, storage, ...originIn(manifest) }),
    signal,
    onProgress: (done) => onProgress?.({ step, ...done }),
  });
  const vault: RawRecord[] = [];
  const archive = await checkArchive(source, destination("checking"), (record) => {
    if (record.key === KEY_IN_USE || record.key.startsWith(SECRETS)) vault.push(record);
  });
  const { id, createdAt } = archive.manifest;
  const { leftBehind, ...disk } = originIn(archive.manifest);
  const warnings = await checkKey({ vault, paths, variables, withoutKey });
  const hasSecrets = vault.some(({ key }) => key !== KEY_IN_USE);
  await assertUnused(deployment, id);

  async function* adapted(records: AsyncIterable<RawRecord>): AsyncGenerator<RawRecord> {
    let highest = 0;
    for await (const record of offTheirDisk(travelling(records), disk)) {
      highest = Math.max(highest, record.version);
      // With no secret to open, the new hosts may have any key.
      if (hasSecrets || record.key !== KEY_IN_USE) yield relocated(record, disk, paths.root);
    }
    yield { key: IMPORTED, json: JSON.stringify(id), version: highest + 1 };
  }

  await prepareDataDir(paths);
  const totals = await restoreArchive(archive, destination("importing"), async (records) => {
    // The files may have taken long enough for a host to start.
    await assertUnused(deployment, id);
    await deployment.transfer((transfer) => transfer.replace(adapted(records)));
  });
  return { store: deployment.storeName, exportedAt: createdAt, ...totals, leftBehind, warnings };
}

function originIn({ origin }: Manifest): Origin {
  const { dataDir, diskIds, storageFolders, leftBehind } = origin;
  const listOf = (value: unknown): unknown[] => (Array.isArray(value) ? value : []);
  return {
    dataDir: typeof dataDir === "string" ? dataDir : "",
    diskIds: listOf(diskIds).filter((id) => typeof id === "string"),
    storageFolders: listOf(storageFolders).filter((folder) => typeof folder === "string"),
    leftBehind: listOf(leftBehind).filter(isPlainObject) as Origin["leftBehind"],
  };
}
