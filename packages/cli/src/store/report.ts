import type { BackupOptions, BackupProgress, BackupReport } from "@holdfast/host/backup";
import { interruptSignal } from "../interrupt.js";
import { countOf, withProgress } from "../output.js";
import { type CommonOptions, settingsOf } from "../settings.js";

const STEPS = { exporting: "Exporting", checking: "Checking the archive", importing: "Importing" };
const NOUNS: Record<string, string> = {
  files: "stored file",
  media: "media file",
  uploads: "upload",
  data: "other file",
};
const UNITS = ["B", "KiB", "MiB", "GiB", "TiB"];

/** Runs an export or an import, with its progress on a terminal, until it ends or is interrupted. */
export async function runBackup<T>(
  options: CommonOptions,
  work: (options: BackupOptions) => Promise<T>,
): Promise<T> {
  const { dataDir, configFile, variables } = settingsOf(options);
  const signal = interruptSignal();
  let label = "Starting";
  const onProgress = ({ step, files, records }: BackupProgress): void => {
    label = `${STEPS[step]}: ${countOf(files, "file")}, ${countOf(records, "record")}`;
  };
  try {
    return await withProgress(
      () => label,
      work({ dataDir, configFile, variables, signal, onProgress }),
    );
  } catch (error) {
    throw signal.aborted ? signal.reason : error;
  }
}

export function linesOf({ records, files, leftBehind, warnings }: BackupReport): string[] {
  const shelves = Object.entries(NOUNS).flatMap(([shelf, noun]) => {
    const sum = files[shelf];
    return sum ? [`  ${countOf(sum.count, noun)} (${sizeOf(sum.bytes)})`] : [];
  });
  return [
    `  ${countOf(records, "record")}`,
    ...shelves,
    ...(leftBehind.length > 0 ? ["Not in the archive:"] : []),
    ...leftBehind.map(({ what, where, advice }) => `  ${what} (${where}): ${advice}`),
    ...warnings.map((warning) => `Warning: ${warning}`),
  ];
}

function sizeOf(bytes: number): string {
  const power = Math.min(Math.floor(Math.log2(bytes || 1) / 10), UNITS.length - 1);
  return `${(bytes / 1024 ** power).toFixed(power === 0 ? 0 : 1)} ${UNITS[power]}`;
}
