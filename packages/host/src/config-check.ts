import { openclawSettingsIn } from "@holdfast/interop";
import { isPlainlyValid } from "@holdfast/loader";
import {
  describeProblems,
  type Diagnostic,
  HoldfastError,
  type HostConfig,
  jsonProblem,
  type JsonSchema,
  schemaCheck,
  type SchemaProblem,
  valueAt,
} from "@holdfast/registry-core";
import { takePluginsKeys } from "./shared-keys.js";
import { expandVariables, type Variables } from "./variables.js";

const MAX_CONFIG_DEPTH = 64;

type Schemas = Readonly<Record<string, JsonSchema>>;

export interface CheckedConfig {
  /** Without the settings that are ignored. */
  config: HostConfig;
  /** The keys that have a name of the host's and are a plugin's. `config` lacks them. */
  pluginsKeys: HostConfig;
  /** What is written in the config and has no effect on the host. */
  warnings: Diagnostic[];
}

/** Checks the keys that `schemas` describe. Other keys are left for plugins to read. */
export async function checkConfig(
  written: HostConfig,
  schemas: Schemas,
  source: string,
  variables: Variables,
): Promise<CheckedConfig> {
  if (Object.keys(written).length === 0) return { config: written, pluginsKeys: {}, warnings: [] };
  const notJson = jsonProblem(written, { depth: MAX_CONFIG_DEPTH });
  if (notJson) throw invalid(source, `it ${notJson}`, "Use plain JSON values.");

  const config = expandVariables(written, variables, source);
  const ignored = dropOpenclawSettings(config, schemas, source);
  const pluginsKeys = takePluginsKeys(config, schemas);
  const unread = Object.keys(config).filter((key) => !(key in schemas) && key !== "$schema");
  const miscased = unread.find((key) => key.toLowerCase() in schemas);
  if (miscased) {
    const remedy = `Write it as "${miscased.toLowerCase()}".`;
    throw invalid(source, `"${miscased}" is not a known key`, remedy, miscased);
  }

  const problems = await problemsIn(config, schemas);
  if (problems.length > 0) {
    const remedy = "Correct it; docs/configuration.md lists every field.";
    throw invalid(source, describeProblems("", problems), remedy, problems[0]?.field);
  }

  const warn = (fields: string[], problem: string, remedy: string): Diagnostic[] => {
    if (fields.length === 0) return [];
    const message = `${source}: ${problem}: ${fields.join(", ")}.`;
    return [{ level: "warn", code: "CONFIG_IGNORED", field: fields[0], message, remedy }];
  };
  const warnings = [
    ...warn(ignored, "these OpenClaw settings are ignored", "Remove them."),
    ...warn(
      unread,
      "the host applies nothing under these keys, restrictions included",
      `Unless a plugin reads them, remove them. The host reads ${Object.keys(schemas).join(", ")}.`,
    ),
    ...warn(
      Object.keys(pluginsKeys),
      "these keys have none of the host's fields, so it applies nothing under them",
      "Unless a plugin reads them, correct them; docs/configuration.md lists every field.",
    ),
  ];
  return { config, pluginsKeys, warnings };
}

/** Importing the validator and compiling are slow, so only the keys that need them get them. */
async function problemsIn(config: HostConfig, schemas: Schemas): Promise<SchemaProblem[]> {
  const inDoubt = Object.entries(schemas).filter(
    ([key, schema]) => key in config && !isPlainlyValid(schema, config[key]),
  );
  if (inDoubt.length === 0) return [];
  const { Compile } = await import("typebox/schema");
  return schemaCheck(Compile, { type: "object", properties: Object.fromEntries(inDoubt) })(config);
}

/** Gives the fields that it dropped, and throws if one is a safeguard. */
function dropOpenclawSettings(config: HostConfig, schemas: Schemas, source: string): string[] {
  // A contract may have taken one up.
  const foreign = openclawSettingsIn(config).filter(
    ({ field }) => valueAt(schemas, field.replaceAll(".", ".properties.")) === undefined,
  );
  const safeguards = foreign.filter(({ instead }) => instead);
  if (safeguards.length > 0) {
    const fields = safeguards.map(({ field }) => field);
    const problem = `Holdfast would not enforce ${fields.join(", ")}`;
    const remedies = safeguards.map(({ field, instead }) => `For ${field}, ${instead}.`);
    throw invalid(source, problem, remedies.join(" "), fields[0]);
  }

  for (const { path } of foreign) deleteAt(config, path);
  return foreign.map(({ field }) => field);
}

/** By its keys, since a provider's id may have a dot in it. */
function deleteAt(node: object, [key = "", ...below]: readonly string[]): void {
  if (below.length === 0) Reflect.deleteProperty(node, key);
  else deleteAt(Reflect.get(node, key) as object, below);
}

function invalid(source: string, problem: string, remedy: string, field?: string): HoldfastError {
  return new HoldfastError("INVALID_CONFIG", `${source}: ${problem}.`, { remedy, field });
}
