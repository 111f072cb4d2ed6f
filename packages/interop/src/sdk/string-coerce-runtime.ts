/** Any object but an array. */
export function isRecord(value: unknown): value is Record<string, unknown> {
  return value !== null && typeof value === "object" && !Array.isArray(value);
}

export function asOptionalRecord(value: unknown): Record<string, unknown> | undefined {
  return isRecord(value) ? value : undefined;
}

export function hasNonEmptyString(value: unknown): value is string {
  return typeof value === "string" && value.trim() !== "";
}

export function normalizeOptionalString(value: unknown): string | undefined {
  return hasNonEmptyString(value) ? value.trim() : undefined;
}

export function normalizeOptionalLowercaseString(value: unknown): string | undefined {
  return normalizeOptionalString(value)?.toLowerCase();
}

export function normalizeLowercaseStringOrEmpty(value: unknown): string {
  return normalizeOptionalLowercaseString(value) ?? "";
}

export function normalizeNullableString(value: unknown): string | null {
  return normalizeOptionalString(value) ?? null;
}

export function normalizeStringEntries(list: readonly unknown[] = []): string[] {
  return list.map((entry) => String(entry).trim()).filter(Boolean);
}

export function readStringValue(value: unknown): string | undefined {
  return typeof value === "string" ? value : undefined;
}

export function readStringField(record: unknown, key: string): string | undefined {
  return readStringValue(asOptionalRecord(record)?.[key]);
}

export function asNullableRecord(value: unknown): Record<string, unknown> | null {
  return asOptionalRecord(value) ?? null;
}

export function asNonArrayRecord(value: unknown): Record<string, unknown> {
  return asOptionalRecord(value) ?? {};
}

/** An array counts too. */
export function asOptionalObjectRecord(value: unknown): object | undefined {
  return typeof value === "object" ? (value ?? undefined) : undefined;
}

export function asBoolean(value: unknown): boolean | undefined {
  return typeof value === "boolean" ? value : undefined;
}

export function parseBooleanValue(
  value: unknown,
  words: { truthy?: readonly string[]; falsy?: readonly string[] } = {},
): boolean | undefined {
  const { truthy = ["true", "1", "yes", "on"], falsy = ["false", "0", "no", "off"] } = words;
  const word = normalizeLowercaseStringOrEmpty(value);
  if (truthy.includes(word)) return true;
  return falsy.includes(word) ? false : asBoolean(value);
}

export function uniqueValues<T>(values: Iterable<T>): T[] {
  return [...new Set(values)];
}

export { uniqueValues as uniqueStrings };
export * from "./number-runtime.js";
