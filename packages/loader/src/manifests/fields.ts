import { type Diagnostic, isPlainObject, type PluginManifest } from "@holdfast/registry-core";

/** A field that is wrong: its dotted path, and a phrase that says what it must be. */
type Fault = readonly [field: string, expected: string];
type Check = (value: unknown, field: string) => Fault | undefined;

const RESERVED_ID = "node-mcp";
const SCHEMA_TYPES = ["object", "array", "string", "number", "integer", "boolean", "null"];
const SCHEMA_EXAMPLE = 'a JSON Schema object, such as { "type": "object" }';

const text = is("text that is not blank", (value) => typeof value === "string" && !!value.trim());
const anyText = is("text", (value) => typeof value === "string");
const flag = is("true or false", (value) => typeof value === "boolean");
const names = optional(listOf(text));
const condition = is("true or a list of values", (value) => value === true || Array.isArray(value));

const capabilities = optional(
  listOf(
    fields({
      id: is("lower-case letters, digits, '.', '_' and '-'", (value) => {
        return typeof value === "string" && /^[a-z0-9][a-z0-9._-]*$/.test(value);
      }),
      method: text,
      description: text,
      paramShape: optional(schemaObject),
    }),
  ),
);

/** Going on without one of these could do harm, so a bad one keeps the plugin from loading. */
const VITAL: Record<string, Check> = {
  id: (value, field) =>
    text(value, field) ??
    ((value as string).trim() === RESERVED_ID ? [field, `other than "${RESERVED_ID}"`] : undefined),
  configSchema: schemaObject,
  dashboard: optional(fields({ dataBindings: capabilities, actionVerbs: capabilities })),
  entry: optional(text),
  reload: optional(oneOf(["overlap", "handover"])),
  lifetime: optional(oneOf(["managed"])),
  contracts: optional(
    fields({ tools: names, trustedToolPolicies: names, agentToolResultMiddleware: names }),
  ),
};

const DESCRIPTIVE: Record<string, Check> = {
  name: optional(text),
  description: optional(anyText),
  version: optional(anyText),
  enabledByDefault: optional(flag),
  enabledByConfig: optional(mapOf(condition)),
  toolMetadata: optional(mapOf(fields({ optional: optional(flag) }))),
  cliCommands: optional(listOf(fields({ name: text, description: anyText }))),
  uiHints: optional(fields({})),
};

/** Gives the manifest without its bad fields, so that no contract has to doubt the rest. */
export function checkManifest(
  file: string,
  written: Record<string, unknown>,
): { manifest: PluginManifest; problems: Diagnostic[] } {
  const manifest = { ...written };
  const problems: Diagnostic[] = [];
  for (const [key, check] of Object.entries({ ...VITAL, ...DESCRIPTIVE })) {
    const fault = check(written[key], key);
    const miscased = key in written ? undefined : findIgnoringCase(written, key);
    if (!fault && !miscased) continue;
    delete manifest[key];

    const level = fault && key in VITAL ? "error" : "warn";
    const field = fault?.[0] ?? key;
    const state = written[key] === undefined ? "is missing" : "is not valid";
    problems.push({
      level,
      code: "INVALID_MANIFEST",
      field,
      message: `${file}: ${field} ${state}${level === "warn" ? ", and is ignored" : ""}.`,
      remedy: miscased ? `Write "${miscased}" as "${key}".` : `Make it ${fault?.[1]}.`,
    });
  }
  return { manifest, problems };
}

function findIgnoringCase(object: object, key: string): string | undefined {
  return Object.keys(object).find((other) => other.toLowerCase() === key.toLowerCase());
}

function is(expected: string, test: (value: unknown) => boolean): Check {
  return (value, field) => (test(value) ? undefined : [field, expected]);
}

function oneOf(choices: readonly unknown[]): Check {
  const expected = choices.map((choice) => JSON.stringify(choice)).join(" or ");
  return is(expected, (value) => choices.includes(value));
}

function optional(check: Check): Check {
  return (value, field) => (value === undefined ? undefined : check(value, field));
}

function listOf(check: Check): Check {
  return (value, field) =>
    Array.isArray(value) ? firstFault(value, field, check) : [field, "a list"];
}

function mapOf(check: Check): Check {
  return (value, field) =>
    isPlainObject(value) ? firstFault(value, field, check) : [field, "an object"];
}

function fields(checks: Record<string, Check>): Check {
  return (value, field) => {
    if (!isPlainObject(value)) return [field, "an object"];
    return Object.entries(checks)
      .map(([key, check]) => check(value[key], `${field}.${key}`))
      .find(Boolean);
  };
}

function firstFault(container: object, field: string, check: Check): Fault | undefined {
  return Object.entries(container)
    .map(([key, child]) => check(child, `${field}.${key}`))
    .find(Boolean);
}

/** Finds the slips that a validator passes over in silence, and that would let any value in. */
function schemaObject(value: unknown, field: string): Fault | undefined {
  if (!isPlainObject(value)) return [field, SCHEMA_EXAMPLE];
  const type = oneOf(SCHEMA_TYPES);
  return fields({
    type: optional(Array.isArray(value.type) ? listOf(type) : type),
    properties: optional(mapOf(subschema)),
    items: optional(Array.isArray(value.items) ? listOf(subschema) : subschema),
    additionalProperties: optional(subschema),
    required: optional(listOf(anyText)),
    enum: optional(is("a list", Array.isArray)),
  })(value, field);
}

function subschema(value: unknown, field: string): Fault | undefined {
  return typeof value === "boolean" ? undefined : schemaObject(value, field);
}
