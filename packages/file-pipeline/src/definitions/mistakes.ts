import { isPlainObject, type PluginInfo } from "@holdfast/registry-core";
import type { Stage } from "../types/plugins.js";
import { isDirectoryField } from "./local-directory.js";

export interface Mistake {
  field: string;
  /** A phrase that follows the field's name. */
  message: string;
}

type Written = Record<string, unknown>;

export const STAGES: readonly Stage[] = ["upload", "access", "post_save"];
const KINDS: readonly unknown[] = ["path", "storage", "processor"];
/** No colon, which joins an id to a stage. */
const ID = /^[^\s:\p{Cc}]{1,128}$/u;

/** The descriptors' own members are checked when they become instance types. */
export function definitionMistake(value: unknown, plugin: PluginInfo): Mistake | undefined {
  if (!isObject(value)) return { field: "definition", message: "must be an object" };
  return identityMistake(value, plugin) ?? displayMistake(value) ?? layoutMistake(value);
}

function identityMistake(written: Written, plugin: PluginInfo): Mistake | undefined {
  const { id, version, apiVersion, kind } = written;
  if (typeof id !== "string" || !ID.test(id)) {
    return { field: "id", message: "must have 1 to 128 characters, and no space or colon" };
  }
  if (id.toLowerCase().startsWith("builtin.") && plugin.origin !== "bundled") {
    return { field: "id", message: 'starts with "builtin.", which only bundled plugins may use' };
  }
  if (!isText(version)) return { field: "version", message: "must be a non-empty text" };
  if (apiVersion !== 1) return { field: "apiVersion", message: "must be 1" };
  if (KINDS.includes(kind)) return undefined;
  return { field: "kind", message: 'must be "path", "storage" or "processor"' };
}

function displayMistake(written: Written): Mistake | undefined {
  const { defaultLocale, messages, nameKey, descriptionKey } = written;
  if (!isPlainObject(messages)) {
    return { field: "messages", message: "must map each locale to an object of texts" };
  }
  const texts = isText(defaultLocale) ? messages[defaultLocale] : undefined;
  if (!isPlainObject(texts)) {
    return { field: "defaultLocale", message: "must be one of the locales in messages" };
  }
  const isKey = (key: unknown): boolean => isText(key) && isText(texts[key]);
  const message = `must be the key of a text in messages.${String(defaultLocale)}`;
  if (!isKey(nameKey)) return { field: "nameKey", message };
  if (descriptionKey === undefined || isKey(descriptionKey)) return undefined;
  return { field: "descriptionKey", message };
}

function layoutMistake(written: Written): Mistake | undefined {
  const { kind, stages, localDirectory, configSchema } = written;
  if (localDirectory !== undefined) {
    if (kind !== "storage") return { field: "localDirectory", message: "is only for a storage" };
    if (!isObject(localDirectory) || !isDirectoryField(configSchema, localDirectory.configPath)) {
      const message =
        "must be a JSON Pointer to a string field with x-immutable and no x-sensitive";
      return { field: "localDirectory.configPath", message };
    }
  }
  if (kind === "processor") return stagesMistake(stages);
  if (stages !== undefined) return { field: "stages", message: "is only for a processor" };
  return paramsMistake(written, "paramsSchema");
}

function stagesMistake(stages: unknown): Mistake | undefined {
  const names = isObject(stages) ? Object.keys(stages).filter((name) => stages[name]) : [];
  if (!isObject(stages) || names.length === 0) {
    return { field: "stages", message: `must have at least one of ${STAGES.join(", ")}` };
  }
  const unknown = names.find((name) => !STAGES.includes(name as Stage));
  if (unknown) return { field: `stages.${unknown}`, message: `is none of ${STAGES.join(", ")}` };
  return paramsMistake(stages.post_save, "stages.post_save.paramsSchema");
}

function paramsMistake(descriptor: unknown, field: string): Mistake | undefined {
  if (!isObject(descriptor) || descriptor.paramsSchema === undefined) return undefined;
  return { field, message: "is only for the upload and access stages" };
}

function isObject(value: unknown): value is Written {
  return typeof value === "object" && value !== null;
}

function isText(value: unknown): value is string {
  return typeof value === "string" && value.trim() !== "";
}
