import { createHash } from "node:crypto";
import { isDeepStrictEqual } from "node:util";
import { isPlainObject } from "@holdfast/registry-core";
import { at, leavesOf, mapLeaves, type Path, withValue } from "../config/json-paths.js";

export type Values = Record<string, unknown>;

/** One field in which the saved settings differ from the config file. A list is one field. */
export interface Change {
  path: string[];
  /** Absent if the file's value was removed. */
  value?: unknown;
  /** `value` holds a secret, and is stored in the vault. */
  sealed?: true;
  /** The strings that a list keeps from the file's list. They are `null` in `value`. */
  kept?: { at: Path; from: Path }[];
  /** A digest of what the file had here, or `null` if it had nothing. */
  configured: string | null;
}

export interface SavedSettings {
  /** For the digests, since what the file had may be a secret. */
  salt: string;
  changes: Change[];
}

/** What turns the file's values into `wanted`. It copies none of the file's own. */
export function changesBetween(file: Values, wanted: Values, salt: string): Change[] {
  return compare(file, wanted, []);

  function compare(before: unknown, after: unknown, path: string[]): Change[] {
    if (isDeepStrictEqual(before, after)) return [];
    if (isPlainObject(after) && (before === undefined || isPlainObject(before))) {
      const keys = [...new Set([...Object.keys(before ?? {}), ...Object.keys(after)])];
      const inner = (key: string): Change[] =>
        compare(at(before, [key]), at(after, [key]), [...path, key]);
      if (keys.length > 0) return keys.flatMap(inner);
    }
    const content = after === undefined ? {} : withoutCopies(before, after);
    return [{ path, ...content, configured: digestOf(before, salt) }];
  }
}

/** Any string of the file may have come from `${VAR}`, so it is referred to by its place. */
function withoutCopies(before: unknown, after: unknown): Pick<Change, "value" | "kept"> {
  const places = new Map(leavesOf(before).map(({ leaf, path }) => [leaf, path]));
  const kept: Change["kept"] = [];
  const value = mapLeaves(after, (leaf, path) => {
    const from = typeof leaf === "string" && places.get(leaf);
    if (from) kept.push({ at: path, from });
    return from ? null : leaf;
  });
  return kept.length > 0 ? { value, kept } : { value };
}

/** The changes that no later edit of the file has ended. */
export function standing(file: Values, saved: SavedSettings | undefined): Change[] {
  return (saved?.changes ?? []).filter(({ path, configured }) => {
    const parents = path.map((_, depth) => at(file, path.slice(0, depth)));
    if (!parents.every((parent) => parent === undefined || isPlainObject(parent))) return false;
    return configured === digestOf(at(file, path), saved?.salt ?? "");
  });
}

export function withSaved(file: Values, saved: SavedSettings | undefined): Values {
  let values: unknown = file;
  for (const change of standing(file, saved)) {
    let { value } = change;
    for (const { at: to, from } of change.kept ?? []) {
      value = withValue(value, to, at(file, [...change.path, ...from]));
    }
    values = withValue(values, change.path, value);
  }
  return values as Values;
}

/** The same for any order of keys. */
export function digestOf(value: unknown, salt: string): string | null {
  if (value === undefined) return null;
  const text = JSON.stringify(value, (_, member: unknown) => {
    if (!isPlainObject(member)) return member;
    return Object.fromEntries(Object.entries(member).sort(([a], [b]) => (a < b ? -1 : 1)));
  });
  return createHash("sha256").update(salt).update(text).digest("base64url");
}
