import { isPlainObject } from "@holdfast/registry-core";

type Schema = Record<string, unknown>;

const NOT_BLANK = String.raw`\S`;

const NO_CONSTRAINT = new Set([
  "$schema",
  "$id",
  "$comment",
  "$defs",
  "definitions",
  "title",
  "description",
  "default",
  "examples",
]);

/**
 * Whether a value clearly fits a schema of the commonest keywords. `false` means only that the
 * validator must decide; most starts are spared the time that importing it takes.
 */
export function isPlainlyValid(schema: unknown, value: unknown): boolean {
  if (!isPlainObject(schema)) return schema === true;
  return Object.keys(schema).every((key) => NO_CONSTRAINT.has(key) || holds(key, schema, value));
}

function holds(keyword: string, schema: Schema, value: unknown): boolean {
  const limit = schema[keyword];
  switch (keyword) {
    case "type":
      if (limit === "integer") return Number.isInteger(value);
      if (limit === "number") return Number.isFinite(value);
      if (limit === "array") return Array.isArray(value);
      return limit === "object" ? isPlainObject(value) : limit === typeof value;
    case "enum":
      return Array.isArray(limit) && limit.includes(value);
    case "minimum":
      return typeof value === "number" && value >= (limit as number);
    case "maximum":
      return typeof value === "number" && value <= (limit as number);
    case "minLength":
      // Longer ones depend on how characters are counted.
      return limit === 1 && typeof value === "string" && value !== "";
    case "pattern":
      return limit === NOT_BLANK && typeof value === "string" && value.trim() !== "";
    case "items":
      return Array.isArray(value) && value.every((item) => isPlainlyValid(limit, item));
    case "properties":
      return isPlainObject(value) && fieldsFit(schema, value);
    case "additionalProperties":
      return "properties" in schema || (isPlainObject(value) && fieldsFit(schema, value));
    default:
      return false;
  }
}

function fieldsFit(schema: Schema, value: Schema): boolean {
  const { properties, additionalProperties = true } = schema;
  const known = isPlainObject(properties) ? properties : {};
  return Object.entries(value).every(([key, child]) =>
    isPlainlyValid(Object.hasOwn(known, key) ? known[key] : additionalProperties, child),
  );
}
