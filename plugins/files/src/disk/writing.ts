import { createHash, randomUUID } from "node:crypto";
import { link, lstat, mkdir, open, readdir, readFile, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { type WriteInput, remove, writeStream } from "@holdfast/file-pipeline/plugin";
import { PluginError } from "@holdfast/instance-services/plugin";
import { codeOf, ifPresent } from "./errors.js";
import { OWN_DIR, pathOf } from "./layout.js";

/** The storage's own files for one key. */
interface Books {
  /** Holds the id of the operation that has the key, which tells a retry from another file. */
  claim: string;
  partialDir: string;
  /** Begins the name of each unfinished copy. */
  hash: string;
}

/** The file appears whole or not at all, and never in the place of another. */
export async function writeOnce(
  root: string,
  write: WriteInput,
  signal: AbortSignal,
): Promise<void> {
  signal.throwIfAborted();
  const books = booksOf(root, write.storageKey);
  await mkdir(books.partialDir, { recursive: true });
  const path = await pathOf(root, write.storageKey).catch(conflictIfTaken);

  if (await ifPresent(lstat(path))) {
    if (await isClaimedBy(books, write.operationId)) return;
    throw taken();
  }
  const isFirstTry = await claim(books, write.operationId);
  const partial = join(books.partialDir, `${books.hash}-${randomUUID()}`);
  try {
    const { byteSize } = write.file.metadata;
    const size = await writeStream(partial, await write.file.openRead(), Infinity, signal);
    if (byteSize !== null && size !== byteSize) {
      throw new PluginError("INVALID_DATA", `The file has ${size} bytes, not ${byteSize}.`);
    }
    await publish(partial, path);
  } catch (error) {
    if (isFirstTry) await remove(books.claim);
    throw error;
  } finally {
    await remove(partial);
  }
}

/** Also removes what a killed write of the key left behind. */
export async function deleteFile(root: string, key: string): Promise<void> {
  const { claim, partialDir, hash } = booksOf(root, key);
  const path = await ifPresent(pathOf(root, key));
  if (path && (await ifPresent(lstat(path)))?.isFile()) await remove(path);
  const partials = (await ifPresent(readdir(partialDir))) ?? [];
  for (const name of partials) if (name.startsWith(hash)) await remove(join(partialDir, name));
  await remove(claim);
}

function booksOf(root: string, key: string): Books {
  const hash = createHash("sha256").update(key).digest("hex");
  const claim = join(root, OWN_DIR, "claims", hash.slice(0, 2), hash.slice(2));
  return { claim, partialDir: join(root, OWN_DIR, "partial"), hash };
}

/** False if the operation had the key already. */
async function claim(books: Books, operationId: string): Promise<boolean> {
  await mkdir(dirname(books.claim), { recursive: true });
  try {
    await writeFile(books.claim, operationId, { flag: "wx" });
    return true;
  } catch (error) {
    if (codeOf(error) !== "EEXIST") {
      // A full disk may have had room for the name alone.
      if (codeOf(error) === "ENOSPC") await remove(books.claim);
      throw error;
    }
    if (await isClaimedBy(books, operationId)) return false;
    throw taken();
  }
}

async function isClaimedBy(books: Books, operationId: string): Promise<boolean> {
  return (await ifPresent(readFile(books.claim, "utf8"))) === operationId;
}

/** Unlike a rename, a hard link fails if the name is taken. */
async function publish(partial: string, path: string): Promise<void> {
  await mkdir(dirname(path), { recursive: true }).catch(conflictIfTaken);
  await link(partial, path).catch(conflictIfTaken);
  if (process.platform === "win32") return;
  const directory = await open(dirname(path));
  await directory.sync().finally(() => directory.close());
}

function conflictIfTaken(error: unknown): never {
  throw codeOf(error) === "EEXIST" || codeOf(error) === "ENOTDIR" ? taken() : error;
}

function taken(): PluginError {
  return new PluginError("CONFLICT", "The storage has another file under this key.");
}
