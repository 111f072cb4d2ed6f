import { type PluginManifest, type Registry, vaultPort } from "@holdfast/registry-core";
import { leavesOf } from "../config/json-paths.js";
import { isSensitive } from "../config/sensitive.js";
import type { Change, SavedSettings } from "./changes.js";

/** Marks the changes that belong in the vault. It gives `saved` itself if none is left to mark. */
export function withSecretsMarked(
  registry: Registry,
  manifest: PluginManifest | undefined,
  saved: SavedSettings,
): SavedSettings {
  const needsSealing = ({ path, value, sealed }: Change): boolean => {
    if (sealed || value === undefined) return false;
    // Without its schema, nothing says that a plugin's value is no secret.
    if (!manifest?.configSchema) return true;
    return leavesOf(value).some(({ leaf, path: below }) => {
      const holdsKnownSecret = typeof leaf === "string" && registry.secrets.redact(leaf) !== leaf;
      return holdsKnownSecret || isSensitive(manifest, [...path, ...below]);
    });
  };
  if (!registry.findPort(vaultPort) || !saved.changes.some(needsSealing)) return saved;
  const mark = (change: Change): Change =>
    needsSealing(change) ? { ...change, sealed: true } : change;
  return { ...saved, changes: saved.changes.map(mark) };
}
