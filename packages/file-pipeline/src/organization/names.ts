import { invalidInput } from "../catalog/errors.js";
import type { ItemKind } from "../catalog/keys.js";

const LONGEST_NAME = { tag: 64, collection: 100 };
const LONGEST_DESCRIPTION = 1000;
// A lone surrogate is no character, and cannot be stored.
const FORBIDDEN = /[\p{Cc}\p{Surrogate}]/u;

export function cleanName(kind: ItemKind, given: unknown): string {
  const name = typeof given === "string" ? given.trim().normalize("NFC") : "";
  const longest = LONGEST_NAME[kind];
  if (new RegExp(`^.{1,${longest}}$`, "su").test(name) && !FORBIDDEN.test(name)) return name;
  const problem = `A ${kind}'s name must have 1 to ${longest} characters, and no control character.`;
  throw invalidInput("name", problem);
}

export function cleanDescription(given: unknown): string {
  if (typeof given === "string" && given.length <= LONGEST_DESCRIPTION) return given;
  const problem = `A description must be text of at most ${LONGEST_DESCRIPTION} characters.`;
  throw invalidInput("description", problem);
}

/** The form in which names are compared, searched and ordered. */
export function foldName(name: string): string {
  return name.toLowerCase().normalize("NFC");
}
