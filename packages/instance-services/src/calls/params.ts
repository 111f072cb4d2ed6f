import { HoldfastError } from "@holdfast/registry-core";
import { QUERY_LIMITS } from "../limits.js";
import { childPointer } from "../schemas/pointers.js";
import { listProblems, schemaProblems } from "../schemas/validate.js";
import type { Params } from "../types/context.js";
import type { ConfigProblem, FieldSchema } from "../types/descriptor.js";
import type { InstanceInfo, SuppliedParams } from "../types/port.js";

const DECIMAL = /^[+-]?(\d+(\.\d*)?|\.\d+)(e[+-]?\d+)?$/i;

export function readQuery(query: string): Record<string, string[]> {
  const { characters, parameters } = QUERY_LIMITS;
  if (query.length - Number(query.startsWith("?")) > characters) {
    throw invalid([{ path: "", message: `is longer than ${characters} characters` }]);
  }
  const search = new URLSearchParams(query);
  if (search.size > parameters) {
    throw invalid([{ path: "", message: `has more than ${parameters} parameters` }]);
  }
  return Object.fromEntries([...search.keys()].map((name) => [name, search.getAll(name)]));
}

export async function paramsFor(
  { type }: InstanceInfo,
  supplied: SuppliedParams,
  enabled: readonly string[],
): Promise<Params> {
  const schema = type?.paramsSchema;
  const params: Params = {};
  for (const [name, field] of Object.entries(schema?.properties ?? {})) {
    const value = Object.hasOwn(supplied, name) ? supplied[name] : undefined;
    if (value === undefined || !enabled.includes(name)) continue;
    params[name] = Array.isArray(value) ? fromQuery(name, value, field) : (value as Params[string]);
  }
  if (!schema || Object.keys(params).length === 0) return params;

  const problems = await schemaProblems(schema, params);
  if (problems.length > 0) throw invalid(problems);
  return params;
}

/** A text that is not of the field's type stays a text, which validation then refuses. */
function fromQuery(name: string, texts: string[], { type }: FieldSchema): Params[string] {
  const [text] = texts;
  if (text === undefined || texts.length > 1) {
    throw invalid([{ path: childPointer("", name), message: "must be given once" }]);
  }
  if (type === "string") return text;
  if (type === "boolean") return text === "true" || text === "false" ? text === "true" : text;
  return DECIMAL.test(text) ? Number(text) : text;
}

function invalid(problems: ConfigProblem[]): HoldfastError {
  const named = problems.map(({ path, message }) => ({ path: path.slice(1), message }));
  return new HoldfastError("INVALID_PARAMS", `The query is invalid: ${listProblems(named)}.`, {
    field: named[0]?.path || undefined,
    details: { problems },
  });
}
