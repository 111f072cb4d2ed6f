import { randomUUID } from "node:crypto";
import { constants, type Stats } from "node:fs";
import * as fs from "node:fs/promises";
import { abortError } from "../shell/run-process.js";
import type { SandboxFsStat } from "../types/bridge.js";
import { atEntry, closing, enter, entryIn, ignore, openDirectory } from "./directory.js";
import { errnoError, type FileOperations, MAX_REMOVAL_DEPTH, type Place } from "./operations.js";

const { O_RDONLY, O_NOFOLLOW, O_NONBLOCK, O_NOCTTY } = constants;
const PERMISSIONS = 0o777;

interface Publication {
  contents: Buffer | AsyncIterable<Buffer>;
  mkdir: boolean;
  exclusive?: boolean;
  /** For a new file. */
  mode?: number;
  signal: AbortSignal | undefined;
}

/** For mounts that are directories of this machine, which must run Linux. */
export function hostOperations(signal: AbortSignal | undefined): FileOperations {
  return {
    findLink,
    read: (place, maxBytes) =>
      withPlainFile(place, async (file, { size }) => {
        if (size > maxBytes) throw errnoError("EFBIG");
        // One byte past the limit shows that the file has grown.
        const stream = file.createReadStream({ end: maxBytes, autoClose: false, signal });
        const data = Buffer.concat((await stream.toArray()) as Buffer[]);
        if (data.length > maxBytes) throw errnoError("EFBIG");
        return data;
      }),
    write: (place, contents, options) => publish(place, { contents, ...options, signal }),
    copy: (from, to, { mkdir }) =>
      withPlainFile(from, (file, { mode }) => {
        const contents = file.createReadStream({ autoClose: false });
        return publish(to, { contents, mkdir, mode: mode & PERMISSIONS, signal });
      }),
    mkdirp: async (place) => (await openDirectory(place, true)).close(),
    remove: (place, { recursive }) => atEntry(place, (entry) => remove(entry, recursive, signal)),
    rename: (from, to) =>
      atEntry(from, async (source) => {
        // A missing source must not leave new directories behind.
        await fs.lstat(source);
        await atEntry(to, (target) => fs.rename(source, target), true);
      }),
    async stat(place) {
      const info = await atEntry(place, (entry) => fs.lstat(entry));
      return { type: typeOf(info), size: info.size, mtimeMs: info.mtimeMs };
    },
    list: async (place) =>
      closing(await openDirectory(place), async (directory) => {
        const entries = await fs.readdir(entryIn(directory, ".").toString(), {
          withFileTypes: true,
        });
        return entries.map((entry) => ({ name: entry.name, isDirectory: entry.isDirectory() }));
      }),
  };
}

async function findLink({ root, names }: Place): ReturnType<FileOperations["findLink"]> {
  let directory = await openDirectory({ root, names: [] });
  try {
    for (const [depth, name] of names.entries()) {
      const entry = entryIn(directory, name);
      const info = await fs.lstat(entry).catch(ignore("ENOENT"));
      if (info?.isSymbolicLink()) return { depth, target: await fs.readlink(entry) };
      if (!info?.isDirectory() || depth === names.length - 1) break;
      directory = await closing(directory, () => enter(entry));
    }
    return undefined;
  } finally {
    await directory.close();
  }
}

function typeOf(info: Stats): SandboxFsStat["type"] {
  if (info.isSymbolicLink()) throw errnoError("ELOOP");
  if (info.isDirectory()) return "directory";
  return info.isFile() ? "file" : "other";
}

function requirePlainFile(info: Stats): Stats {
  const type = typeOf(info);
  if (type !== "file") throw errnoError(type === "directory" ? "EISDIR" : "ENXIO");
  if (info.nlink > 1) throw errnoError("EMLINK");
  return info;
}

async function withPlainFile<T>(
  place: Place,
  work: (file: fs.FileHandle, info: Stats) => Promise<T>,
): Promise<T> {
  // Without O_NONBLOCK, opening a FIFO would wait for a writer.
  const flags = O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY;
  const file = await atEntry(place, (entry) => fs.open(entry, flags));
  return closing(file, async () => work(file, requirePlainFile(await file.stat())));
}

/** Writes a draft beside the file and moves it into place, so that no reader sees half of it. */
function publish(place: Place, publication: Publication): Promise<void> {
  const { contents, mkdir, exclusive, mode = 0o666, signal } = publication;

  async function replace(entry: Buffer, parent: fs.FileHandle): Promise<void> {
    const old = exclusive
      ? undefined
      : await fs.lstat(entry).then(requirePlainFile, ignore("ENOENT"));
    const draft = entryIn(parent, `.holdfast-${randomUUID()}`);
    try {
      await closing(await fs.open(draft, "wx", old ? 0o600 : mode), async (file) => {
        await fs.writeFile(file, contents, { signal });
        if (old) {
          await file.chmod(old.mode & PERMISSIONS);
          // Only root may give a file away.
          await file.chown(old.uid, old.gid).catch(ignore("EPERM", "EINVAL"));
        }
        await file.sync();
      });
      await (exclusive ? fs.link(draft, entry) : fs.rename(draft, entry));
    } finally {
      await fs.unlink(draft).catch(ignore("ENOENT"));
    }
  }

  return atEntry(place, replace, mkdir);
}

async function remove(
  entry: Buffer,
  recursive: boolean,
  signal?: AbortSignal,
  depth = 1,
): Promise<void> {
  if (signal?.aborted) throw abortError(signal);
  if (!(await fs.lstat(entry)).isDirectory()) return fs.unlink(entry);
  if (depth > MAX_REMOVAL_DEPTH) throw errnoError("ERANGE");
  if (recursive) {
    await closing(await enter(entry), async (directory) => {
      for (const name of await fs.readdir(entryIn(directory, "."), { encoding: "buffer" })) {
        await remove(entryIn(directory, name), true, signal, depth + 1).catch(ignore("ENOENT"));
      }
    });
  }
  await fs.rmdir(entry);
}
