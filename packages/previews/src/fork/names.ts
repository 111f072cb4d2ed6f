import { closest, distance } from "fastest-levenshtein";

/** A name as settings are compared: without regard to letter case or surrounding spaces. */
export const foldName = (name: string): string => name.trim().normalize("NFC").toLowerCase();

/** The candidate that `name` is probably a misspelling of. */
export function nearestName(name: string, candidates: readonly string[]): string | undefined {
  if (candidates.length === 0) return undefined;
  const typed = foldName(name);
  const folded = candidates.map(foldName);
  const nearest = closest(typed, folded);
  const isNear = distance(typed, nearest) <= Math.max(2, typed.length / 3);
  return isNear ? candidates[folded.indexOf(nearest)] : undefined;
}
