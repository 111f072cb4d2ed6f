import { messageOf } from "@holdfast/registry-core";
import { asOptionalRecord, isRecord, readStringField } from "./string-coerce-runtime.js";

export { messageOf as coerceErrorMessage, messageOf as formatErrorMessage };

export function extractErrorCode(error: unknown): string | undefined {
  const code = asOptionalRecord(error)?.code;
  return typeof code === "string" || typeof code === "number" ? String(code) : undefined;
}

export function readErrorName(error: unknown): string {
  return readStringField(error, "name") ?? "";
}

/** An object that is no error becomes the cause, and lends the error its fields. */
export function toErrorObject(value: unknown, fallbackMessage: string): Error {
  if (value instanceof Error) return value;
  if (typeof value === "string") return new Error(value);
  return Object.assign(new Error(fallbackMessage, { cause: value }), isRecord(value) ? value : {});
}

export function toStringifiedError(value: unknown): Error {
  return value instanceof Error ? value : new Error(String(value));
}
