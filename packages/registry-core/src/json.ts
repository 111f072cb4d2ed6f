export type Json = null | boolean | number | string | Json[] | { [key: string]: Json };

/** A limit that is left out does not apply. */
export interface JsonLimits {
  depth: number;
  nodes?: number;
  keysPerObject?: number;
  /** UTF-16 units per string or key. */
  stringLength?: number;
  /** Serialized, as UTF-8. */
  bytes?: number;
}

export const BOUNDED_JSON: Readonly<JsonLimits> = {
  depth: 32,
  nodes: 4096,
  keysPerObject: 512,
  stringLength: 65_536,
  bytes: 262_144,
};

export function isPlainObject(value: unknown): value is Record<string, unknown> {
  if (typeof value !== "object" || value === null) return false;
  const prototype: unknown = Object.getPrototypeOf(value);
  return prototype === Object.prototype || prototype === null;
}

/**
 * Says why `value` is not JSON within the limits, as a phrase that follows the value's name
 * ("is nested deeper than 32 levels"), or gives `undefined`. It stops at the first limit passed.
 */
export function jsonProblem(value: unknown, limits = BOUNDED_JSON): string | undefined {
  const { nodes = Infinity, keysPerObject = Infinity } = limits;
  const { stringLength = Infinity, bytes = Infinity } = limits;
  const tooLarge = `is larger than ${bytes} bytes as JSON`;
  let nodesSeen = 0;
  let leastBytes = 0;

  function checkText(text: string): string | undefined {
    if (text.length > stringLength) return `has a string longer than ${stringLength} characters`;
    leastBytes += text.length;
    return leastBytes > bytes ? tooLarge : undefined;
  }

  function check(node: unknown, depth: number): string | undefined {
    if (++nodesSeen > nodes) return `has more than ${nodes} values`;
    if (++leastBytes > bytes) return tooLarge;
    if (typeof node === "string") return checkText(node);
    if (node === null || typeof node === "boolean" || Number.isFinite(node)) return undefined;

    const isList = Array.isArray(node);
    if (!isList && !isPlainObject(node)) return `has a value that is not JSON (${kindOf(node)})`;
    if (depth >= limits.depth) return `is nested deeper than ${limits.depth} levels`;

    const keys = isList ? [] : Object.keys(node);
    if (keys.length > keysPerObject) return `has an object with more than ${keysPerObject} keys`;
    for (const key of keys) {
      const problem = checkText(key);
      if (problem) return problem;
    }
    for (const child of isList ? node : Object.values(node)) {
      const problem = check(child, depth + 1);
      if (problem) return problem;
    }
    return undefined;
  }

  const problem = check(value, 0);
  if (problem || bytes === Infinity) return problem;
  return Buffer.byteLength(JSON.stringify(value)) > bytes ? tooLarge : undefined;
}

function kindOf(value: unknown): string {
  if (typeof value === "number") return String(value);
  return typeof value === "object" ? (value?.constructor?.name ?? "object") : typeof value;
}

/** Copies arrays and plain objects and shares everything else. Far cheaper than structuredClone. */
export function copyJson<T>(value: T): T {
  if (Array.isArray(value)) return value.map(copyJson) as T;
  if (!isPlainObject(value)) return value;
  // Spreading defines own properties, so a "__proto__" key stays data in the assignment below.
  const copy: Record<string, unknown> = { ...value };
  for (const key of Object.keys(copy)) {
    if (typeof copy[key] === "object") copy[key] = copyJson(copy[key]);
  }
  return copy as T;
}

/** The value at a dotted path such as `plugins.entries`, or `undefined`. */
export function valueAt(root: unknown, path: string): unknown {
  return path.split(".").reduce(ownMember, root);
}

function ownMember(node: unknown, key: string): unknown {
  if (typeof node !== "object" || node === null || !Object.hasOwn(node, key)) return undefined;
  return (node as Record<string, unknown>)[key];
}
