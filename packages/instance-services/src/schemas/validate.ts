import {
  isPlainObject,
  type Json,
  type SchemaCompiler,
  type SchemaError,
} from "@holdfast/registry-core";
import type { ConfigProblem, FieldSchema } from "../types/descriptor.js";
import { childPointer } from "./pointers.js";

const validators = new WeakMap<FieldSchema, ReturnType<SchemaCompiler>>();

/** No message quotes the value, which may be a secret. */
export async function schemaProblems(schema: FieldSchema, value: Json): Promise<ConfigProblem[]> {
  const validator = validators.get(schema) ?? (await compile(schema));
  const problems = [...strictnessProblems(schema, value, "")];
  if (validator.Check(value)) return problems;
  problems.push(...validator.Errors(value)[1].flatMap(problemsOf));
  return problems.length > 0 ? problems : [{ path: "", message: "does not match its schema" }];
}

/** For example `/port must be integer; /host is required`. */
export function listProblems(problems: readonly ConfigProblem[]): string {
  return problems.map(({ path, message }) => `${path || "it"} ${message}`).join("; ");
}

async function compile(schema: FieldSchema): Promise<ReturnType<SchemaCompiler>> {
  const { Compile } = await import("typebox/schema");
  const validator = (Compile as SchemaCompiler)(schema);
  validators.set(schema, validator);
  return validator;
}

/** What JSON Schema allows and we do not: undeclared properties and unsafe integers. */
function* strictnessProblems(
  schema: FieldSchema,
  value: Json,
  path: string,
): Generator<ConfigProblem> {
  if (schema.type === "integer" && Number.isInteger(value) && !Number.isSafeInteger(value)) {
    yield { path, message: "must be a safe integer" };
  } else if (schema.items && Array.isArray(value)) {
    for (const [index, item] of value.entries()) {
      yield* strictnessProblems(schema.items, item, `${path}/${index}`);
    }
  } else if (schema.type === "object" && isPlainObject(value)) {
    const { properties = {} } = schema;
    for (const [name, member] of Object.entries(value)) {
      const field = Object.hasOwn(properties, name) ? properties[name] : undefined;
      if (field) yield* strictnessProblems(field, member, childPointer(path, name));
      else yield { path: childPointer(path, name), message: "is not a known field" };
    }
  }
}

function problemsOf({
  keyword,
  instancePath: path,
  params,
  message,
}: SchemaError): ConfigProblem[] {
  const { requiredProperties, allowedValues } = params as Record<string, string[] | undefined>;
  if (requiredProperties) {
    return requiredProperties.map((name) => ({
      path: childPointer(path, name),
      message: "is required",
    }));
  }
  if (allowedValues) return [{ path, message: `must be one of ${JSON.stringify(allowedValues)}` }];
  // Undeclared properties have been reported already.
  if (keyword === "additionalProperties" || keyword === "boolean") return [];
  return [{ path, message }];
}
