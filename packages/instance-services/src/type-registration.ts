import {
  copyJson,
  defineSlot,
  isPlainObject,
  type PluginScope,
  type Slot,
} from "@holdfast/registry-core";
import { flaggedPointers } from "./schemas/pointers.js";
import { configSchemaMistake, type Mistake, paramsSchemaMistake } from "./schemas/shape.js";
import type { Descriptor, FieldSchema, TypeDisplay } from "./types/descriptor.js";
import type { InstanceTypeDefinition, InstanceTypeInfo } from "./types/port.js";

/** A type as one generation of its plugin defines it. */
export interface RegisteredType {
  readonly info: InstanceTypeInfo;
  readonly descriptor: Descriptor<object>;
  readonly methods: readonly string[];
  readonly display: TypeDisplay;
  readonly secretPointers: readonly string[];
  readonly scope: PluginScope;
}

export const typeSlot: Slot<RegisteredType> = defineSlot("instance type");

const NO_CONFIG: FieldSchema = { type: "object", properties: {}, additionalProperties: false };

export function defineType(scope: PluginScope, definition: InstanceTypeDefinition): boolean {
  const mistake = definitionMistake(definition);
  if (mistake) {
    scope.refuse({
      code: "INVALID_REGISTRATION",
      message: `In the instance type "${definition.id}", ${mistake.field} ${mistake.message}.`,
      field: mistake.field,
      remedy: "Correct it and reload the plugin.",
    });
    return false;
  }
  const { id, role, descriptor, methods, display = {}, extra } = definition;
  const { configSchema = NO_CONFIG, paramsSchema } = descriptor;
  const version = definition.version ?? scope.plugin.version ?? "0.0.0";
  const pluginId = scope.plugin.id;
  const info = copyJson({ id, role, pluginId, version, configSchema, paramsSchema, extra });
  const secretPointers = flaggedPointers(configSchema, "x-sensitive");
  return scope.add(typeSlot, { info, descriptor, methods, display, secretPointers, scope }, id);
}

function definitionMistake(definition: InstanceTypeDefinition): Mistake | undefined {
  const { id, methods, descriptor, display, field } = definition;
  if (!isText(id)) return { field: "id", message: "must be a non-empty text" };
  if (!Array.isArray(methods) || !methods.every(isText)) {
    return { field: "methods", message: "must be a list of names" };
  }
  if (typeof descriptor !== "object" || descriptor === null) {
    return { field: field ?? "descriptor", message: "must be an object" };
  }
  return descriptorMistake(descriptor, field ? `${field}.` : "") ?? displayMistake(display ?? {});
}

function descriptorMistake(descriptor: Descriptor<object>, prefix: string): Mistake | undefined {
  const { configSchemaVersion, configSchema = NO_CONFIG, paramsSchema = NO_CONFIG } = descriptor;
  if (!Number.isSafeInteger(configSchemaVersion) || configSchemaVersion < 1) {
    return { field: `${prefix}configSchemaVersion`, message: "must be an integer from 1" };
  }
  for (const name of ["createInstance", "validateConfig", "migrateConfig"] as const) {
    const kind = typeof descriptor[name];
    if (kind === "function" || (kind === "undefined" && name !== "createInstance")) continue;
    return { field: prefix + name, message: "must be a function" };
  }
  return (
    configSchemaMistake(configSchema, `${prefix}configSchema`) ??
    paramsSchemaMistake(paramsSchema, `${prefix}paramsSchema`)
  );
}

function displayMistake({ messages = {}, ...texts }: TypeDisplay): Mistake | undefined {
  for (const name of [
    "name",
    "description",
    "defaultLocale",
    "nameKey",
    "descriptionKey",
  ] as const) {
    if (typeof (texts[name] ?? "") !== "string") return { field: name, message: "must be a text" };
  }
  const isCatalogue = (value: unknown): boolean =>
    isPlainObject(value) && Object.values(value).every((text) => typeof text === "string");
  if (isPlainObject(messages) && Object.values(messages).every(isCatalogue)) return undefined;
  return { field: "messages", message: "must map each locale to an object of texts" };
}

function isText(value: unknown): boolean {
  return typeof value === "string" && value.trim() !== "";
}
