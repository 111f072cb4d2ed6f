import { isPlainObject, jsonProblem, schemaMistake } from "@holdfast/registry-core";
import { SCHEMA_LIMITS } from "../limits.js";
import type { FieldSchema } from "../types/descriptor.js";

export interface Mistake {
  field: string;
  /** A phrase that follows the field's name. */
  message: string;
}

const ANNOTATIONS = ["$schema", "$comment", "title", "description", "examples", "default"];
const STRUCTURE = ["type", "properties", "items", "required", "additionalProperties"];
const VALUES = ["enum", "const", "pattern", "format", "uniqueItems"];
const NUMBERS = /^((min|max)(imum|Length|Items)|exclusive(Min|Max)imum|multipleOf)$/;
const BRANCH_LISTS = ["allOf", "anyOf", "oneOf"] as const;
const BRANCHES = ["not", "if", "then", "else"] as const;
const KEYWORDS = new Set([ANNOTATIONS, STRUCTURE, VALUES, BRANCH_LISTS, BRANCHES].flat());
const FLAGS = ["x-sensitive", "x-immutable"] as const;
const PARAMETER_TYPES = ["string", "number", "integer", "boolean"];

/** The first thing that puts a config schema outside the subset. It loads no validator. */
export function configSchemaMistake(schema: unknown, field: string): Mistake | undefined {
  if (!isPlainObject(schema) || schema.type !== "object") {
    return { field, message: 'must be a schema with type "object", or be left out' };
  }
  if (schema["x-sensitive"]) return { field, message: "must not be sensitive as a whole" };
  const notJson = jsonProblem(schema, SCHEMA_LIMITS);
  if (notJson) return { field, message: notJson };

  const general = schemaMistake(schema, field);
  if (!general) return first(fieldMistakes(schema as FieldSchema, field, false));
  const at = general.indexOf(" must ");
  return { field: general.slice(0, at), message: general.slice(at + 1) };
}

export function paramsSchemaMistake(schema: unknown, field: string): Mistake | undefined {
  return configSchemaMistake(schema, field) ?? first(paramMistakes(schema as FieldSchema, field));
}

function* paramMistakes(schema: FieldSchema, field: string): Generator<Mistake> {
  if (schema.required?.length) {
    yield { field: `${field}.required`, message: "must be left out: parameters are optional" };
  }
  for (const [name, param] of Object.entries(schema.properties ?? {})) {
    const at = `${field}.properties.${name}`;
    if (!PARAMETER_TYPES.includes(param.type ?? "")) {
      yield { field: `${at}.type`, message: `must be one of ${PARAMETER_TYPES.join(", ")}` };
    }
    if (param["x-sensitive"]) yield { field: at, message: "must not be sensitive" };
  }
}

function* fieldMistakes(schema: FieldSchema, field: string, inSecret: boolean): Generator<Mistake> {
  if (typeof schema.type !== "string") {
    yield { field: `${field}.type`, message: "must name exactly one type" };
  }
  for (const flag of FLAGS) {
    if (typeof (schema[flag] ?? false) === "boolean") continue;
    yield { field: `${field}.${flag}`, message: "must be true or false" };
  }
  const isSecret = inSecret || schema["x-sensitive"] === true;
  if (isSecret && "default" in schema) {
    yield { field: `${field}.default`, message: "must be left out of a sensitive field" };
  }
  yield* constraintMistakes(schema, schema, field);
  for (const [name, child] of Object.entries(schema.properties ?? {})) {
    const at = `${field}.properties.${name}`;
    if (name === "__proto__") yield { field: at, message: "must have another name" };
    yield* fieldMistakes(child, at, isSecret);
  }
  if (schema.items !== undefined) yield* fieldMistakes(schema.items, `${field}.items`, isSecret);
}

/** `schema` is the field `declared` itself, or a branch that constrains it. */
function* constraintMistakes(
  schema: FieldSchema,
  declared: FieldSchema,
  field: string,
): Generator<Mistake> {
  for (const [keyword, value] of Object.entries(schema)) {
    const at = `${field}.${keyword}`;
    if (NUMBERS.test(keyword)) {
      if (typeof value !== "number") yield { field: at, message: "must be a number" };
    } else if (!KEYWORDS.has(keyword) && !keyword.startsWith("x-")) {
      yield { field: at, message: "is not a supported keyword" };
    } else if (keyword === "additionalProperties" && value !== false) {
      yield { field: at, message: "must be false, or be left out" };
    }
  }
  for (const name of schema.required ?? []) {
    if (Object.hasOwn(declared.properties ?? {}, name)) continue;
    yield { field: `${field}.required`, message: `names the undeclared field "${name}"` };
  }
  for (const keyword of BRANCH_LISTS) {
    for (const [index, branch] of (schema[keyword] ?? []).entries()) {
      yield* branchMistakes(branch, declared, `${field}.${keyword}.${index}`);
    }
  }
  for (const keyword of BRANCHES) {
    const branch = schema[keyword];
    if (branch !== undefined) yield* branchMistakes(branch, declared, `${field}.${keyword}`);
  }
}

function* branchMistakes(
  branch: FieldSchema,
  declared: FieldSchema | undefined,
  field: string,
): Generator<Mistake> {
  if (!declared) {
    yield { field, message: "is not a declared field" };
    return;
  }
  // A flag here would be passed over, and the secret stored in the clear.
  for (const flag of FLAGS) {
    if (!branch[flag]) continue;
    yield { field: `${field}.${flag}`, message: "must be on the field itself, not in a branch" };
  }
  yield* constraintMistakes(branch, declared, field);
  for (const [name, child] of Object.entries(branch.properties ?? {})) {
    yield* branchMistakes(child, declared.properties?.[name], `${field}.properties.${name}`);
  }
  if (branch.items) yield* branchMistakes(branch.items, declared.items, `${field}.items`);
}

function first(mistakes: Generator<Mistake>): Mistake | undefined {
  const [mistake] = mistakes;
  return mistake;
}
