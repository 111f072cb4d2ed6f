import type { UiHint } from "@holdfast/registry-core";

export type Schema = Readonly<Record<string, unknown>>;
/** By dotted path, in which `*` or `[]` stands for any key. */
export type Hints = Readonly<Record<string, UiHint | undefined>>;

export interface FieldHint extends UiHint {
  /** Shown, but not to be changed. */
  locked?: boolean;
}

/** Under this key a schema may carry its own field's hint. */
export const HINT = "x-holdfast-hint";

export interface Choice {
  readonly value: unknown;
  readonly label: string;
}

export function isObject(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

export function textOf(value: unknown): string {
  return typeof value === "string" ? value : JSON.stringify(value);
}

/** The schema together with what its `$ref` points at, if that is within `root`. */
export function resolve(schema: unknown, root: unknown): Schema {
  if (!isObject(schema)) return {};
  const { $ref, ...own } = schema;
  if (typeof $ref !== "string" || !/^#(\/|$)/.test($ref)) return schema;
  const keys = $ref.split("/").slice(1);
  const target = keys.reduce((node, key) => (isObject(node) ? node[key] : undefined), root);
  return isObject(target) ? { ...target, ...own } : schema;
}

/** The values of an `enum`, or of a union of constants as TypeBox writes it. */
export function choicesOf(schema: Schema): Choice[] | undefined {
  const choice = (value: unknown): Choice => ({ value, label: textOf(value) });
  if (Array.isArray(schema.enum)) return schema.enum.map(choice);
  if ("const" in schema) return [choice(schema.const)];

  const members = schema.anyOf ?? schema.oneOf;
  if (!Array.isArray(members) || !members.every((it) => isObject(it) && "const" in it)) return;
  return members.map((member: Schema) => ({
    value: member.const,
    label: textOf(member.title ?? member.const),
  }));
}

export function hintAt(hints: Hints, path: readonly string[]): UiHint {
  const matching = Object.entries(hints).filter(([pattern]) => {
    const keys = pattern.replaceAll("[]", ".*").split(".");
    return keys.length === path.length && keys.every((key, at) => key === "*" || key === path[at]);
  });
  return Object.assign({}, ...matching.map(([, hint]) => hint)) as UiHint;
}

/** `maxRetries` and `max_retries` both give "Max retries". */
export function labelFromKey(key: string): string {
  const words = key
    .replace(/([a-z\d])([A-Z])/g, "$1 $2")
    .split(/[\s_-]+/)
    .map((word) => (/^(api|url|id)$/i.test(word) ? word.toUpperCase() : word.toLowerCase()))
    .join(" ")
    .replace(/ ms$/, " (ms)")
    .trim();
  return words.charAt(0).toUpperCase() + words.slice(1) || JSON.stringify(key);
}
