import { resolve } from "node:path";
import { copyJson, isPlainObject } from "@holdfast/registry-core";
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

export function withAbsoluteDirectory(config: Config, pointer: string, dataDir: string): Config {
  const copy = copyJson(config);
  const names = namesOf(pointer);
  const last = names.pop() as string;
  const parent = names.reduce(memberOf, copy);
  const directory = memberOf(parent, last);
  if (typeof directory === "string") (parent as Config)[last] = resolve(dataDir, directory);
  return copy;
}
