import { createWriteStream } from "node:fs";
import { stat } from "node:fs/promises";
import { resolve } from "node:path";
import { Writable } from "node:stream";
import { stripVTControlCharacters } from "node:util";
import { exportStore } from "@holdfast/host/backup";
import { HoldfastError, isHoldfastError, messageOf } from "@holdfast/registry-core";
import type { CommonOptions } from "../settings.js";
import { type Destination, STDOUT, writeWhole } from "../write-whole.js";
import { linesOf, runBackup } from "./report.js";

export interface ExportOptions extends CommonOptions {
  force?: boolean | undefined;
}

export async function exportArchive(file: string, options: ExportOptions): Promise<void> {
  const toStdout = file === STDOUT;
  if (toStdout && process.stdout.isTTY) {
    const remedy = "Name a file, or send the output to one.";
    throw new HoldfastError("USAGE", "An archive is not written to a terminal.", { remedy });
  }
  const assertFree = (): Promise<void> | undefined =>
    options.force || toStdout ? undefined : assertNoFile(file);

  await assertFree();
  const report = await runBackup(options, (backup) =>
    writeWhole(
      file,
      async (destination) => {
        const written = await exportStore(backup, streamTo(destination)).catch((error: unknown) => {
          throw toldFromWriting(error, destination);
        });
        await assertFree();
        return written;
      },
      { ownerOnly: true },
    ),
  );

  const archive = toStdout ? "stdout" : resolve(file);
  const text = options.json
    ? JSON.stringify({ ok: true, archive, ...report }, undefined, 2)
    : [`Exported ${report.store} to ${archive}:`, ...linesOf(report)].join("\n");
  (toStdout ? process.stderr : process.stdout).write(`${stripVTControlCharacters(text)}\n`);
}

async function assertNoFile(file: string): Promise<void> {
  if (!(await stat(file).catch(() => undefined))?.isFile()) return;
  const remedy = "Choose another name, or add --force to replace it.";
  throw new HoldfastError("FILE_EXISTS", `${resolve(file)} exists.`, { remedy });
}

/** Or a file that cannot be read would be reported as an archive that cannot be written. */
function toldFromWriting(cause: unknown, destination: Destination): unknown {
  const { path } = cause as NodeJS.ErrnoException;
  if (isHoldfastError(cause) || path === undefined || path === destination.path) return cause;
  const problem = `${path} cannot be read (${messageOf(cause)}).`;
  const remedy = "Run the export as the host's user.";
  return new HoldfastError("READ_FAILED", problem, { remedy, cause });
}

function streamTo({ path, isFile }: Destination): Writable {
  // Stdout itself must outlive the archive's end.
  if (path === STDOUT) {
    return new Writable({ write: (chunk: Buffer, _, done) => process.stdout.write(chunk, done) });
  }
  const stream = createWriteStream(path, { flush: isFile });
  // The export hears of it too, but only once it has begun to write.
  return stream.on("error", () => {});
}
