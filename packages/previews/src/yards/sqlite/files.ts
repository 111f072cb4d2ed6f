import { lstat, open, realpath, rename, rm, truncate, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { HoldfastError } from "@holdfast/registry-core";
import { diskFull } from "./errors.js";

/** The mark of a fork. Inside, it is to be like its source, so only its name can tell. */
const FORK_SUFFIX = ".holdfast-fork.sqlite";

export const forkPath = (directory: string, id: string): string =>
  join(directory, id + FORK_SUFFIX);

/** Where a fork is built, until it is whole. */
export const stagingPath = (fork: string): string => `${fork}.building`;

export async function isForkFile(path: string): Promise<boolean> {
  return (await realpath(path).catch(() => path)).endsWith(FORK_SUFFIX);
}

/** SQLite would make a file that everyone can read. It gives side files this one's mode. */
export function createStaging(fork: string): Promise<void> {
  return writing(fork, () => writeFile(stagingPath(fork), "", { flag: "wx", mode: 0o600 }));
}

export function publish(fork: string): Promise<void> {
  return writing(fork, async () => {
    await flush(stagingPath(fork));
    await rename(stagingPath(fork), fork);
    await flush(dirname(fork));
  });
}

export const removeStaging = (fork: string): Promise<void> => removeDatabase(stagingPath(fork));

/** Staging goes first, so that a build still under way has nothing left to publish. */
export async function removeFork(fork: string): Promise<void> {
  if (!fork.endsWith(FORK_SUFFIX)) {
    throw new HoldfastError("NOT_A_FORK", `${fork} is no fork of a host's, so it was not removed.`);
  }
  try {
    await removeStaging(fork);
    await removeDatabase(fork);
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    throw new HoldfastError("TEARDOWN_FAILED", `The fork ${fork} cannot be removed (${code}).`, {
      remedy: "Check the permissions of its folder. The next sweep tries again.",
      retryable: true,
    });
  }
}

async function removeDatabase(path: string): Promise<void> {
  for (const file of [path, `${path}-wal`, `${path}-journal`]) {
    await cutOffReaders(file);
    await rm(file, { force: true });
  }
  // Connections have this one mapped into memory, so emptying it would crash their programs.
  await rm(`${path}-shm`, { force: true });
}

/** An open connection can read a deleted file for ever, but not an emptied one. */
async function cutOffReaders(file: string): Promise<void> {
  try {
    const stats = await lstat(file);
    // What a link leads to, or another name shares, is somebody else's.
    if (stats.isFile() && stats.nlink === 1) await truncate(file);
  } catch {
    // Gone already, or read-only: deleting it is what counts.
  }
}

async function flush(path: string): Promise<void> {
  await using file = await open(path, "r");
  await file.sync();
}

async function writing(fork: string, work: () => Promise<void>): Promise<void> {
  try {
    await work();
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    if (code === "ENOSPC" || code === "EDQUOT") throw diskFull();
    throw new HoldfastError("FORK_FAILED", `The fork ${fork} cannot be written (${code}).`, {
      remedy: "Check that its folder exists and is writable.",
    });
  }
}
