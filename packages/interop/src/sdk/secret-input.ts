import { isRecord, normalizeOptionalString } from "./string-coerce-runtime.js";

type Source = "env" | "file" | "exec" | "store";

/** Says where a secret is kept. This host resolves none: its config has `${NAME}` for that. */
export interface SecretRef {
  source: Source;
  provider: string;
  id: string;
}

type Defaults = Partial<Record<Source, string>>;

interface SecretField {
  value: unknown;
  refValue?: unknown;
  defaults?: Defaults;
  /** Names the field in the error. */
  path: string;
}

export type SecretResolution =
  | { status: "available"; value: string; ref: null }
  | { status: "configured_unavailable"; value: undefined; ref: SecretRef }
  | { status: "missing"; value: undefined; ref: null };

const SOURCES: readonly unknown[] = ["env", "file", "exec", "store"];
const VARIABLE = /^\$(?:\{([A-Z][A-Z0-9_]{0,127})\}|([A-Z][A-Z0-9_]{0,127}))$/;

export { normalizeOptionalString as normalizeSecretInputString };

export function isSecretRef(value: unknown): value is SecretRef {
  if (!isRecord(value) || Object.keys(value).length !== 3) return false;
  const { source, provider, id } = value;
  return SOURCES.includes(source) && [provider, id].every(normalizeOptionalString);
}

/** Also reads `${NAME}`, `$NAME`, and a reference that leaves out its provider. */
export function coerceSecretRef(value: unknown, defaults: Defaults = {}): SecretRef | null {
  const variable = typeof value === "string" && VARIABLE.exec(value.trim());
  const given = variable ? { source: "env", id: variable[1] ?? variable[2] } : value;
  if (!isRecord(given)) return null;
  const provider = given.provider ?? defaults[given.source as Source] ?? "default";
  const ref = { ...given, provider };
  return isSecretRef(ref) ? ref : null;
}

export function hasConfiguredSecretInput(value: unknown, defaults?: Defaults): boolean {
  return normalizeOptionalString(value) !== undefined || coerceSecretRef(value, defaults) !== null;
}

/** A reference throws, unless `mode` is `"inspect"`. */
export function resolveSecretInputString(
  field: SecretField & { mode?: "strict" | "inspect" },
): SecretResolution {
  const { defaults } = field;
  const inline = coerceSecretRef(field.value, defaults);
  const value = inline ? undefined : normalizeOptionalString(field.value);
  if (value !== undefined) return { status: "available", value, ref: null };

  const ref = coerceSecretRef(field.refValue, defaults) ?? inline;
  if (!ref) return { status: "missing", value: undefined, ref: null };
  if (field.mode === "inspect") return { status: "configured_unavailable", value: undefined, ref };
  // Not the id: a password that begins with a dollar sign reads as one.
  throw new Error(
    `${field.path} refers to a secret (source "${ref.source}"), which this host does not resolve. ` +
      'Write "${NAME}" in the config file, and set that environment variable.',
  );
}

export function normalizeResolvedSecretInputString(field: SecretField): string | undefined {
  return resolveSecretInputString({ ...field, mode: "strict" }).value;
}

/** Drops what pasting adds and a header cannot hold: line breaks, and all beyond Latin-1. */
export function normalizeSecretInput(value: unknown): string {
  return typeof value === "string" ? value.replace(/[\r\n\u0100-\uffff]/g, "").trim() : "";
}

export function normalizeOptionalSecretInput(value: unknown): string | undefined {
  return normalizeSecretInput(value) || undefined;
}

export function readProviderEnvValue(names: readonly string[]): string | undefined {
  return names.map((name) => normalizeSecretInput(process.env[name])).find(Boolean);
}
