import { realpath } from "node:fs/promises";
import { basename, dirname, join, resolve, sep } from "node:path";
import { copyJson, HoldfastError, isPlainObject } from "@holdfast/registry-core";
import type { Config } from "../types/plugins.js";

export interface HostPaths {
  readonly dataDir: string;
  /** No storage may hold one of these, or lie inside one. */
  readonly privatePaths: readonly string[];
}

function namesOf(pointer: string): string[] {
  const escaped = pointer.split("/").slice(1);
  return escaped.map((name) => name.replaceAll("~1", "/").replaceAll("~0", "~"));
}

function memberOf(node: unknown, name: string): unknown {
  return isPlainObject(node) && Object.hasOwn(node, name) ? node[name] : undefined;
}

/** Whether `pointer` leads to an immutable string field that is no secret. */
export function isDirectoryField(schema: unknown, pointer: unknown): boolean {
  if (typeof pointer !== "string" || !pointer.startsWith("/")) return false;
  let field = schema as Record<string, unknown> | undefined;
  let immutable = false;
  for (const name of namesOf(pointer)) {
    field = memberOf(field?.properties, name) as typeof field;
    if (!field || field["x-sensitive"]) return false;
    immutable ||= field["x-immutable"] === true;
  }
  return immutable && field?.type === "string";
}

export async function withAbsoluteDirectory(
  config: Config,
  pointer: string,
  paths: HostPaths,
): Promise<Config> {
  const copy = copyJson(config);
  const names = namesOf(pointer);
  const last = names.pop() as string;
  const parent = names.reduce(memberOf, copy);
  const directory = memberOf(parent, last);
  if (typeof directory !== "string") return copy;

  const absolute = resolve(paths.dataDir, directory);
  const message = await overlapOf(await realFolder(absolute), paths);
  if (message) {
    throw new HoldfastError("CONFIG_INVALID", `The directory in ${pointer} ${message}.`, {
      remedy: 'Give the storage a folder of its own, such as "uploads".',
      details: { problems: [{ path: pointer, message }] },
    });
  }
  (parent as Config)[last] = absolute;
  return copy;
}

/** An import would give public URLs to what is there, such as the host's key or plugins' blobs. */
async function overlapOf(folder: string, paths: HostPaths): Promise<string | undefined> {
  if ((await realFolder(paths.dataDir)).startsWith(folder)) {
    return "must not be the data directory, or hold it";
  }
  for (const path of paths.privatePaths) {
    const own = await realFolder(path);
    if (own.startsWith(folder) || folder.startsWith(own)) {
      return `must be apart from ${path}, which is private to the host`;
    }
  }
  return undefined;
}

/** Ends with a separator. A folder that is not there yet is where it would be made. */
async function realFolder(path: string): Promise<string> {
  const real = await realpath(path).catch(async () =>
    path === dirname(path) ? path : join(await realFolder(dirname(path)), basename(path)),
  );
  return join(real, sep);
}
