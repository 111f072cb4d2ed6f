import { constants, existsSync } from "node:fs";
import * as fs from "node:fs/promises";
import { dirname, join } from "node:path";
import { HoldfastError, messageOf } from "@holdfast/registry-core";
import type { Row } from "./rows.js";

const FILES_AT_ONCE = 16;

/** The reservation's random id in the name keeps it from ever being a directory of the user's. */
export function copyDirFor(workspaceRoot: string, scopeKey: string, reservation: string): string {
  const name = scopeKey.replace(/[^a-z0-9]+/g, "-").slice(0, 40);
  return join(workspaceRoot, `${name}-${reservation}`);
}

/** Call it under the runtime's lock. The copy appears whole or not at all. */
export async function ensureCopy(from: string, to: string, signal: AbortSignal): Promise<void> {
  if (existsSync(to)) return;
  const partial = `${to}.partial`;
  try {
    await removeTree(partial);
    await fs.mkdir(dirname(to), { recursive: true, mode: 0o700 });
    const skipped = [await fs.realpath(dirname(to))];
    await fs.mkdir(partial);
    skipped.push(await fs.realpath(partial));
    await copyContents(await fs.realpath(from), partial, { skipped, signal });
    await fs.rename(partial, to);
  } catch (cause) {
    await removeTree(partial).catch(() => undefined);
    signal.throwIfAborted();
    const problem = `The workspace ${from} could not be copied for the sandbox: ${messageOf(cause)}.`;
    throw new HoldfastError("SANDBOX_COPY_FAILED", problem, { cause });
  }
}

/** Not `fs.cp`, which refuses a workspace that holds the copies' root, a socket or a pipe. */
async function copyContents(
  from: string,
  to: string,
  walk: { skipped: readonly string[]; signal: AbortSignal },
): Promise<void> {
  const entries = await fs.readdir(from, { withFileTypes: true });
  for (let start = 0; start < entries.length; start += FILES_AT_ONCE) {
    walk.signal.throwIfAborted();
    const copies = entries.slice(start, start + FILES_AT_ONCE).map(async (entry) => {
      const [source, target] = [join(from, entry.name), join(to, entry.name)];
      if (entry.isFile()) await fs.copyFile(source, target, constants.COPYFILE_FICLONE);
      if (entry.isSymbolicLink()) await fs.symlink(await fs.readlink(source), target);
    });
    // No copy may still be writing when a failure is cleaned up.
    await Promise.allSettled(copies);
    await Promise.all(copies);
  }
  for (const entry of entries) {
    const [source, target] = [join(from, entry.name), join(to, entry.name)];
    if (!entry.isDirectory() || walk.skipped.includes(source)) continue;
    await fs.mkdir(target);
    await copyContents(source, target, walk);
  }
}

export async function removeCopy({ copyDir, reservation }: Row): Promise<void> {
  if (!copyDir?.endsWith(`-${reservation}`)) return;
  await removeTree(copyDir);
  await removeTree(`${copyDir}.partial`);
}

async function removeTree(dir: string): Promise<void> {
  const remove = (): Promise<void> => fs.rm(dir, { recursive: true, force: true, maxRetries: 3 });
  try {
    await remove();
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== "EACCES") throw error;
    await openDirectories(dir);
    await remove();
  }
}

/** Commands leave read-only directories behind, as Go's module cache does. */
async function openDirectories(dir: string): Promise<void> {
  await fs.chmod(dir, 0o700);
  for (const entry of await fs.readdir(dir, { withFileTypes: true })) {
    if (entry.isDirectory()) await openDirectories(join(dir, entry.name));
  }
}
