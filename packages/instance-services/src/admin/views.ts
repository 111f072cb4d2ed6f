import { copyJson, messageOf, problemOf } from "@holdfast/registry-core";
import type { Environment } from "../environment.js";
import { typeNotFound } from "../errors.js";
import type { InstanceSpec } from "../records/catalog.js";
import { secretsCell } from "../records/cells.js";
import { ownerOf } from "../runtimes/live-instance.js";
import type { Runtimes } from "../runtimes/runtimes.js";
import { readAt, without } from "../schemas/pointers.js";
import { type RegisteredType, typeSlot } from "../type-registration.js";
import type { TypeDisplay } from "../types/descriptor.js";
import type { Config } from "../types/services.js";
import type { InstanceTypeView, InstanceView } from "../types/wire.js";

export function typeView(type: RegisteredType, locale: string | undefined): InstanceTypeView {
  const { id, role, pluginId, version, configSchema, paramsSchema } = type.info;
  const { display } = type;
  const messages = messagesFor(display, locale);
  const description = messages.get(display.descriptionKey ?? "") ?? display.description;
  return {
    id,
    role,
    pluginId,
    version,
    name: messages.get(display.nameKey ?? "") ?? display.name ?? id,
    ...(description !== undefined && { description }),
    configSchemaVersion: type.descriptor.configSchemaVersion,
    configSchema: copyJson(configSchema),
    ...(paramsSchema && { paramsSchema: copyJson(paramsSchema) }),
    messages: Object.fromEntries(messages),
  };
}

export async function instanceView(
  env: Environment,
  runtimes: Runtimes,
  spec: InstanceSpec,
): Promise<InstanceView> {
  const { id, name, typeId, source, stored } = spec;
  const type = env.registry.lookup(typeSlot, typeId)?.value;
  const live = type && runtimes.current(spec, type);
  let problem = type ? live?.failure?.error : typeNotFound(typeId);

  const pointers = type?.secretPointers ?? stored?.secretPointers ?? [];
  const secrets = await secretsOf(env, spec, type).catch((error: unknown) => {
    problem = error;
    return {};
  });
  const isSet = (pointer: string): boolean => readAt(secrets, pointer) !== undefined;
  return {
    id,
    name,
    type: typeId,
    ...(type && { role: type.info.role }),
    source,
    version: stored?.version ?? 1,
    config: shownConfig(spec, type),
    secretPresence: Object.fromEntries(pointers.map((pointer) => [pointer, isSet(pointer)])),
    status: live?.isReady ? "ready" : "idle",
    ...(problem !== undefined && {
      status: "unavailable",
      problem: { code: problemOf(problem, "PLUGIN_FAILED").code, message: messageOf(problem) },
    }),
  };
}

function shownConfig({ config, stored }: InstanceSpec, type: RegisteredType | undefined): Config {
  if (stored) return without(config, type?.secretPointers ?? []);
  // Without a schema nobody knows which declared values are secrets, nor for a misspelt name.
  if (!type) return {};
  const { properties = {} } = type.info.configSchema;
  const known = Object.entries(config).filter(([name]) => Object.hasOwn(properties, name));
  return without(Object.fromEntries(known), type.secretPointers);
}

async function secretsOf(
  env: Environment,
  spec: InstanceSpec,
  type: RegisteredType | undefined,
): Promise<Config> {
  const owner = type ? ownerOf(spec, type) : spec.stored && { id: spec.id };
  const reading = owner && (await secretsCell(env, owner).read());
  return reading ? reading.open() : {};
}

/** Each text from the closest locale that has it: the same one, its language, or the default. */
function messagesFor(display: TypeDisplay, locale = ""): Map<string, string> {
  const { messages = {}, defaultLocale } = display;
  const wanted = locale.trim().toLowerCase().replaceAll("_", "-");
  const languageOf = (tag: string): string | undefined => tag.toLowerCase().split("-")[0];
  const locales = Object.keys(messages);
  const closestLast = [
    defaultLocale ?? locales[0],
    locales.find((tag) => languageOf(tag) === languageOf(wanted)),
    locales.find((tag) => tag.toLowerCase() === wanted),
  ];
  return new Map(closestLast.flatMap((tag) => Object.entries((tag && messages[tag]) || {})));
}
