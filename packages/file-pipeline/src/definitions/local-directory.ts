import { realpath } from "node:fs/promises";
import { join, resolve, sep } from "node:path";
import { copyJson, HoldfastError, isPlainObject } from "@holdfast/registry-core";
import type { Config } from "../types/plugins.js";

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
  dataDir: string,
): Promise<Config> {
  const copy = copyJson(config);
  const names = namesOf(pointer);
  const last = names.pop() as string;
  const parent = names.reduce(memberOf, copy);
  const directory = memberOf(parent, last);
  if (typeof directory !== "string") return copy;

  const absolute = resolve(dataDir, directory);
  // An import would give the host's key, token and store public URLs.
  if ((await realFolder(dataDir)).startsWith(await realFolder(absolute))) {
    const message = "must not be the data directory, or hold it";
    throw new HoldfastError("CONFIG_INVALID", `The directory in ${pointer} ${message}.`, {
      remedy: 'Give the storage a folder of its own, such as "uploads".',
      details: { problems: [{ path: pointer, message }] },
    });
  }
  (parent as Config)[last] = absolute;
  return copy;
}

/** Ends with a separator. A folder that is not there yet stands for itself. */
async function realFolder(path: string): Promise<string> {
  return join(await realpath(path).catch(() => path), sep);
}
