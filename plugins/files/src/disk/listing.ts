import { lstat, readdir } from "node:fs/promises";
import { join } from "node:path";
import { type ListInput, type ListResult, logicalKey } from "@holdfast/file-pipeline/plugin";
import { ifPresent } from "./errors.js";
import { isOwn, pathOf } from "./layout.js";

/** A cursor is the last key of the page before, so that changes meanwhile shift nothing. */
export async function listPage(
  root: string,
  query: ListInput,
  signal: AbortSignal,
): Promise<ListResult> {
  const scope = query.scope?.replace(/\/$/, "");
  // Refuses a scope that leaves the root or leads through a link.
  if (scope) await ifPresent(pathOf(root, scope));

  const items: ListResult["items"] = [];
  for await (const storageKey of keysAfter(root, scope ? `${scope}/` : "", query.cursor, signal)) {
    if (items.length >= query.limit) return { items, nextCursor: items.at(-1)?.storageKey ?? null };
    const stats = await ifPresent(lstat(join(root, storageKey)));
    if (stats) items.push({ storageKey, byteSize: stats.size });
  }
  return { items, nextCursor: null };
}

/** The keys of plain files under `prefix`, in order. Folders before the cursor are not read. */
async function* keysAfter(
  root: string,
  prefix: string,
  cursor: string | undefined,
  signal: AbortSignal,
): AsyncGenerator<string> {
  signal.throwIfAborted();
  const entries = (await ifPresent(readdir(join(root, prefix), { withFileTypes: true }))) ?? [];
  const paths = entries
    .filter((entry) => entry.isFile() || entry.isDirectory())
    .map((entry) => prefix + entry.name + (entry.isDirectory() ? "/" : ""))
    .filter((path) => !cursor || path > cursor || (path.endsWith("/") && cursor.startsWith(path)))
    .sort();
  for (const path of paths) {
    if (isOwn(path)) continue;
    if (path.endsWith("/")) yield* keysAfter(root, path, cursor, signal);
    else if (isKey(path)) yield path;
  }
}

function isKey(path: string): boolean {
  try {
    return Boolean(logicalKey(path));
  } catch {
    return false;
  }
}
