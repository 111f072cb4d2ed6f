import { isPlainObject, type Json, jsonProblem } from "@holdfast/registry-core";

const MAX_DEPTH = 32;

/** The members of what a plugin returned. Anything but an object has none. */
export function membersOf(result: unknown): Record<string, unknown> {
  return typeof result === "object" && result !== null ? (result as Record<string, unknown>) : {};
}

/** A copy without the members that are `undefined`, or `undefined` if the value is not JSON. */
export function snapshotJson(value: unknown): Json | undefined {
  try {
    const copy = JSON.parse(JSON.stringify(value, refuseLoss)) as Json;
    return jsonProblem(copy, { depth: MAX_DEPTH }) ? undefined : copy;
  } catch {
    return undefined;
  }
}

function refuseLoss(this: Record<string, unknown>, key: string, converted: unknown): unknown {
  const value = this[key];
  const survives =
    value === null ||
    (value === undefined && !Array.isArray(this)) ||
    ["string", "boolean"].includes(typeof value) ||
    Number.isFinite(value) ||
    Array.isArray(value) ||
    isPlainObject(value);
  if (!survives || converted !== value) throw new TypeError("It is not JSON.");
  return value;
}
