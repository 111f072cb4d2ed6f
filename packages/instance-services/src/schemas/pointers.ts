import { isDeepStrictEqual } from "node:util";
import { copyJson, isPlainObject, type Json } from "@holdfast/registry-core";
import type { FieldSchema } from "../types/descriptor.js";
import type { Config } from "../types/services.js";

export function childPointer(parent: string, name: string): string {
  return `${parent}/${name.replaceAll("~", "~0").replaceAll("/", "~1")}`;
}

/** The fields that have a flag. A list with the flag anywhere inside counts as a whole. */
export function flaggedPointers(
  schema: FieldSchema,
  flag: "x-sensitive" | "x-immutable",
  pointer = "",
): string[] {
  if (schema[flag]) return [pointer];
  if (schema.items) return flaggedPointers(schema.items, flag).length > 0 ? [pointer] : [];
  return Object.entries(schema.properties ?? {}).flatMap(([name, child]) =>
    flaggedPointers(child, flag, childPointer(pointer, name)),
  );
}

export function readAt(root: Config, pointer: string): Json | undefined {
  return namesOf(pointer).reduce(memberOf, root);
}

export function writeAt(root: Config, pointer: string, value: Json): void {
  const names = namesOf(pointer);
  const last = names.pop() as string;
  let parent = root;
  for (const name of names) {
    if (memberOf(parent, name) === undefined) parent[name] = {};
    const child = parent[name];
    // Validation reports the parent that is no object.
    if (!isPlainObject(child)) return;
    parent = child;
  }
  parent[last] = value;
}

/** A copy of `root` that lacks these fields. */
export function without(root: Config, pointers: readonly string[]): Config {
  const rest = copyJson(root);
  for (const pointer of pointers) {
    const names = namesOf(pointer);
    const last = names.pop() as string;
    const parent = names.reduce(memberOf, rest);
    if (isPlainObject(parent)) delete parent[last];
  }
  return rest;
}

/** Like `without`, and also drops each object that held nothing but those fields. */
export function withoutBranches(root: Config, pointers: readonly string[]): Config {
  let rest = root;
  for (const pointer of pointers.filter((it) => readAt(root, it) !== undefined)) {
    rest = without(rest, [pointer]);
    const parent = pointer.slice(0, pointer.lastIndexOf("/"));
    if (parent && isDeepStrictEqual(readAt(rest, parent), {})) {
      rest = withoutBranches(rest, [parent]);
    }
  }
  return rest;
}

/** A copy of `root` in which these fields are as they are in `source`. */
export function withFields(root: Config, source: Config, pointers: readonly string[]): Config {
  const joined = without(root, pointers);
  for (const pointer of pointers) {
    const value = readAt(source, pointer);
    if (value !== undefined) writeAt(joined, pointer, copyJson(value));
  }
  return joined;
}

function namesOf(pointer: string): string[] {
  const escaped = pointer.split("/").slice(1);
  return escaped.map((name) => name.replaceAll("~1", "/").replaceAll("~0", "~"));
}

function memberOf(node: Json | undefined, name: string): Json | undefined {
  return isPlainObject(node) && Object.hasOwn(node, name) ? node[name] : undefined;
}
