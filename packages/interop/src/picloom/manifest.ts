import { HoldfastError } from "@holdfast/registry-core";

const matches = (pattern: RegExp) => (value: unknown) =>
  typeof value === "string" && pattern.test(value);

const FIELDS: Record<string, [isValid: (value: unknown) => boolean, expected: string]> = {
  apiVersion: [(value) => value === 1, "1, the only plugin API of Picloom's that this host has"],
  id: [
    matches(/^(?!builtin\.)[a-z][a-z0-9._-]{0,99}$/),
    `up to 100 lower-case letters, digits, ".", "_" and "-", from a letter on, and not "builtin.…"`,
  ],
  version: [matches(/^\d[a-zA-Z\d.+-]{0,63}$/), 'a version, such as "1.0.0"'],
  kind: [matches(/^(path|storage|processor)$/), '"path", "storage" or "processor"'],
  entry: [matches(/\S/), 'the module to load, such as "index.js"'],
};

/**
 * Many programs have a `plugin.json`. This goes by the text, and lets one mark be wrong, so that a
 * slip in a Picloom manifest is reported and does not make the plugin vanish.
 */
export function looksLikePicloomManifest(text: string): boolean {
  const has = (key: string, value = ""): boolean =>
    new RegExp(`\\b${key}["']?\\s*:\\s*${value}`, "i").test(text);
  if (!has("kind", `["'](path|storage|processor)["']`)) {
    return has("kind") && has("apiVersion", "1\\s*[,}]") && has("entry");
  }
  return has("apiVersion") || has("entry");
}

/** Gives the fields that say what the plugin is, and none of the others. */
export function checkPicloomManifest(
  written: Record<string, unknown>,
  file: string,
): Record<string, unknown> {
  for (const [field, [isValid, expected]] of Object.entries(FIELDS)) {
    if (isValid(written[field])) continue;
    const state = field in written ? "is not valid" : "is missing";
    throw new HoldfastError("INVALID_MANIFEST", `${file}: ${field} ${state}.`, {
      field,
      remedy: `Make "${field}" ${expected}.`,
    });
  }
  return Object.fromEntries(Object.keys(FIELDS).map((field) => [field, written[field]]));
}
