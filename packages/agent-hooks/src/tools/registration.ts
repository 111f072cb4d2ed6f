import {
  defineSlot,
  type PluginInfo,
  type PluginScope,
  type Problem,
  schemaMistake,
  type Slot,
} from "@holdfast/registry-core";
import {
  fieldProblem,
  FLAG,
  FUNCTION,
  listOf,
  OBJECT,
  oneOf,
  optional,
  refused,
  STRING,
  subjectOf,
  TEXT,
} from "../fields.js";
import { declaredNames, isInline, notDeclared } from "../manifest.js";
import { toolKey } from "../matcher.js";
import { Validators } from "./arguments.js";
import type { CreateTools, Tool, ToolFactory, ToolMetadata, ToolOptions } from "./types.js";

/**
 * One call of `registerTool`. It has an entry for each name it gave. Without any, it has one with
 * no key, and reserves each name in `contracts.tools` with an entry that is never called.
 */
export interface ToolSource {
  readonly made: Tool | CreateTools;
  /** The keys of the tools it may offer. Unknown for a factory that nothing names. */
  readonly keys: ReadonlySet<string> | undefined;
  /** It gave no names of its own. */
  readonly unnamed: boolean;
  readonly optional: boolean;
  readonly validators: Validators;
  /** Never aborts. For calls that nobody can cancel. */
  idleSignal?: AbortSignal;
}

// A registration that gives a name replaces its own plugin's reservation of it.
export const toolSlot: Slot<ToolSource> = defineSlot("tool", { replaceOwn: true });
export const metadataSlot: Slot<ToolMetadata> = defineSlot("metadata of tool", { keys: "plugin" });

const TOOL_FIELDS = {
  name: TEXT,
  label: optional(STRING),
  description: TEXT,
  parameters: OBJECT,
  outputSchema: optional(OBJECT),
  prepareArguments: optional(FUNCTION),
  execute: FUNCTION,
};
const FACTORY_FIELDS = { contextVersion: oneOf([2]), create: FUNCTION };
const OPTION_FIELDS = {
  name: optional(TEXT),
  names: optional(listOf(TEXT)),
  optional: optional(FLAG),
};
const METADATA_FIELDS = {
  toolName: TEXT,
  displayName: optional(TEXT),
  description: optional(TEXT),
  risk: optional(oneOf(["low", "medium", "high"])),
  tags: optional(listOf(TEXT)),
};

/** `named` has the keys that this generation's registrations have given so far. */
export function registerTool(
  scope: PluginScope,
  named: Set<string>,
  given: Tool | ToolFactory,
  options: ToolOptions | undefined,
): void {
  if (refused(scope, fieldProblem("the tool's options", options, OPTION_FIELDS))) return;
  const made = accept(scope, given);
  if (!made) return;

  const { plugin } = scope;
  const inOptions = [options?.name ?? [], options?.names ?? []].flat();
  const names = typeof made === "function" ? inOptions : [made.name];
  const declared = declaredNames(plugin, "tools");
  const undeclared = [...names, ...inOptions].find((name) => declared && !declares(plugin, name));
  if (undeclared) return scope.refuse(notDeclared("tools", undeclared.trim()));

  const unnamed = names.length === 0;
  const offered = unnamed ? declared : names;
  const keys = offered && new Set(offered.map(toolKey));
  const validators = new Validators();
  addSource(scope, named, {
    made,
    keys,
    unnamed,
    optional: options?.optional === true,
    validators,
  });

  const told = scope.generation.diagnostics.some(({ code }) => code === "TOOLS_NOT_DECLARED");
  if (declared || told || isInline(plugin)) return;
  scope.warn({
    code: "TOOLS_NOT_DECLARED",
    field: "contracts.tools",
    message: "The plugin registers tools, but its manifest has no contracts.tools.",
    remedy: "List their names there.",
  });
}

function addSource(scope: PluginScope, named: Set<string>, source: ToolSource): void {
  if (source.unnamed) scope.add(toolSlot, source);
  for (const key of source.keys ?? []) {
    if (!named.has(key)) {
      if (scope.add(toolSlot, source, key) && !source.unnamed) named.add(key);
    } else if (!source.unnamed) {
      const message = `The tool "${key}" is registered twice.`;
      scope.refuse({ code: "DUPLICATE", message, remedy: "Register it once." });
    }
  }
}

export function registerMetadata(scope: PluginScope, metadata: ToolMetadata): void {
  const subject = `the metadata of ${subjectOf("tool", metadata?.toolName)}`;
  if (refused(scope, fieldProblem(subject, metadata, METADATA_FIELDS))) return;
  const { toolName, displayName, description, risk, tags } = metadata;
  if (!isInline(scope.plugin) && !declares(scope.plugin, toolName)) {
    return scope.refuse(notDeclared("tools", toolName.trim()));
  }
  const copy = { toolName, displayName, description, risk, tags: tags?.map((tag) => tag.trim()) };
  scope.add(metadataSlot, copy, toolKey(toolName));
}

export function toolProblem(tool: Tool): Problem | undefined {
  const subject = subjectOf("tool", tool?.name);
  const problem = fieldProblem(subject, tool, TOOL_FIELDS);
  if (problem) return problem;

  const { type = "object" } = tool.parameters as { type?: unknown };
  const mistake =
    type === "object"
      ? schemaMistake(tool.parameters, "parameters")
      : 'parameters.type must be "object"';
  if (!mistake) return undefined;
  const message = `In ${subject}, ${mistake}.`;
  return { code: "INVALID_SCHEMA", field: "parameters", message, remedy: "Correct the schema." };
}

function accept(scope: PluginScope, given: Tool | ToolFactory): Tool | CreateTools | undefined {
  if (typeof given === "function") return given;
  if (typeof given === "object" && given !== null && "contextVersion" in given) {
    const problem = fieldProblem("the tool factory", given, FACTORY_FIELDS);
    return refused(scope, problem) ? undefined : (context) => given.create(context);
  }
  return refused(scope, toolProblem(given)) ? undefined : given;
}

function declares(plugin: PluginInfo, name: string): boolean {
  const key = toolKey(name);
  return declaredNames(plugin, "tools")?.some((declared) => toolKey(declared) === key) ?? false;
}
