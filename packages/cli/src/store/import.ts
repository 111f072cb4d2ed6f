import { importStore } from "@holdfast/host/backup";
import { HoldfastError } from "@holdfast/registry-core";
import { print, printJson } from "../output.js";
import { runningHosts } from "../running-host.js";
import type { CommonOptions } from "../settings.js";
import { openArchive } from "./archive-file.js";
import { linesOf, runBackup } from "./report.js";

export interface ImportOptions extends CommonOptions {
  withoutKey?: boolean | undefined;
}

export async function importArchive(file: string, options: ImportOptions): Promise<void> {
  const report = await runBackup(options, async (backup) => {
    await assertNoHostRuns(backup.dataDir);
    await using archive = await openArchive(file, backup.signal);
    return await importStore({ ...backup, withoutKey: options.withoutKey }, archive);
  });
  if (options.json) return printJson({ ok: true, ...report });
  print(`Imported the backup of ${report.exportedAt} into ${report.store}:`);
  for (const line of linesOf(report)) print(line);
}

async function assertNoHostRuns(dataDir: string): Promise<void> {
  const [host] = await runningHosts(dataDir);
  if (!host) return;
  const problem = `The host at ${host.url} is using ${dataDir}, so nothing was imported.`;
  throw new HoldfastError("HOST_RUNNING", problem, { remedy: "Stop it first." });
}
