import {
  defineSlot,
  type PluginScope,
  type Registry,
  type Slot,
  type Unsubscribe,
} from "@holdfast/registry-core";
import {
  type Instances,
  instancesPort,
  type InstanceTypeDefinition,
  type InstanceTypeInfo,
} from "../instances-port.js";
import type { FilePipelineApi } from "../plugin.js";
import type { Definition, Role } from "../types/plugins.js";
import { type HostPaths, withAbsoluteDirectory } from "./local-directory.js";
import { definitionMistake, STAGES } from "./mistakes.js";

/** What a type remembers of the definition that it came from. */
export type TypeOrigin = { definitionId: string; directoryField?: string };

const METHODS: Record<Role, readonly string[]> = {
  path: ["generate"],
  storage: ["write", "read", "delete"],
  upload: ["check", "process"],
  access: ["check", "process"],
  post_save: ["execute"],
};

/** Keeps an id to one definition, even if another has other stages. */
const definitionSlot: Slot<string> = defineSlot("file plugin");

export function fileApi(registry: Registry, scope: PluginScope): FilePipelineApi {
  return {
    registerFilePlugin: scope.registrar("registerFilePlugin", (definition: Definition) =>
      register(registry.port(instancesPort), scope, definition),
    ),
  };
}

/** Makes each storage's `localDirectory` absolute when its config is saved. */
export function resolveLocalDirectories(instances: Instances, paths: HostPaths): Unsubscribe {
  return instances.addHooks({
    prepareConfig(config, type) {
      const field = type.role === "storage" ? originOf(type)?.directoryField : undefined;
      return field === undefined ? config : withAbsoluteDirectory(config, field, paths);
    },
  });
}

export function originOf(type: InstanceTypeInfo): TypeOrigin | undefined {
  return type.extra as TypeOrigin | undefined;
}

function register(instances: Instances, scope: PluginScope, definition: Definition): void {
  const mistake = definitionMistake(definition, scope.plugin);
  if (mistake) {
    const id: unknown = (definition as Partial<Definition> | undefined)?.id;
    const name = typeof id === "string" ? `the file plugin "${id}"` : "a file plugin";
    return scope.refuse({
      code: "INVALID_REGISTRATION",
      message: `In ${name}, ${mistake.field} ${mistake.message}.`,
      field: mistake.field,
      remedy: "Correct it and reload the plugin.",
    });
  }
  if (!scope.add(definitionSlot, definition.version, definition.id)) return;
  for (const type of typesOf(definition)) instances.defineType(scope, type);
}

function typesOf(definition: Definition): InstanceTypeDefinition[] {
  const { id, version, defaultLocale, nameKey, descriptionKey, messages } = definition;
  const extra: TypeOrigin = { definitionId: id };
  const shared = { version, extra, display: { defaultLocale, nameKey, descriptionKey, messages } };

  if (definition.kind === "processor") {
    return STAGES.flatMap((role) => {
      const descriptor = definition.stages[role];
      if (!descriptor) return [];
      // Also for a single stage, so that adding another renames no type.
      const names = { id: `${id}:${role}`, field: `stages.${role}` };
      return { ...shared, ...names, role, methods: METHODS[role], descriptor };
    });
  }
  if (definition.kind === "storage" && definition.localDirectory) {
    extra.directoryField = definition.localDirectory.configPath;
  }
  const role = definition.kind;
  return [{ ...shared, id, role, methods: METHODS[role], descriptor: definition }];
}
