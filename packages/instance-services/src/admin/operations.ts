import type { Operation } from "@holdfast/registry-core";
import { INSTANCE_ID } from "../limits.js";
import type { InstancesService } from "../service.js";
import type {
  CreateInstanceParams,
  DeleteInstanceParams,
  UpdateInstanceParams,
} from "../types/wire.js";

const TEXT = { type: "string", minLength: 1, maxLength: 200 };
const VERSION = { type: "integer", minimum: 1 };
const SECRET_EDIT = objectOf({ action: { enum: ["preserve", "replace", "clear"] }, value: {} }, [
  "action",
]);
const SETTINGS = {
  name: TEXT,
  config: { type: "object" },
  secretEdits: { type: "object", additionalProperties: SECRET_EDIT },
};

const CALLER_MISTAKES = [
  "CONFIG_INVALID",
  "CONFLICT",
  "INSTANCE_EXISTS",
  "INSTANCE_IN_USE",
  "INSTANCE_NOT_FOUND",
  "INSTANCE_READ_ONLY",
  "INSTANCE_TYPE_NOT_FOUND",
  "INVALID_INPUT",
  "NEW_INSTANCE_REQUIRED",
  "TOO_MANY_INSTANCES",
];

export const CONFIG_SCHEMA = {
  instances: {
    type: "object",
    propertyNames: { pattern: INSTANCE_ID.source },
    additionalProperties: objectOf({ type: TEXT, name: TEXT, config: { type: "object" } }, [
      "type",
    ]),
  },
};

export function instanceOperations(service: InstancesService): Operation[] {
  const operations: Operation[] = [
    {
      name: "instances.types",
      description: "Lists the types of instance that plugins offer, with their schemas.",
      scope: "operator.read",
      params: objectOf({ locale: TEXT }),
      handler: async ({ locale }: { locale?: string }) => ({ types: await service.types(locale) }),
    },
    {
      name: "instances.list",
      description: "Lists the instances, without their secrets.",
      scope: "operator.read",
      params: objectOf({ role: TEXT }),
      handler: async (filter: { role?: string }) => ({ instances: await service.views(filter) }),
    },
    {
      name: "instances.get",
      description: "Gives one instance, without its secrets.",
      scope: "operator.read",
      params: objectOf({ id: TEXT }, ["id"]),
      handler: ({ id }: { id: string }) => service.view(id),
    },
    {
      name: "instances.create",
      description: "Creates an instance and starts it. Secrets go in secretEdits, by JSON Pointer.",
      scope: "operator.admin",
      params: objectOf({ id: TEXT, type: TEXT, ...SETTINGS }, ["type"]),
      handler: (params: CreateInstanceParams) => service.create(params),
    },
    {
      name: "instances.update",
      description: "Saves an instance. Calls in flight finish with the settings they began with.",
      scope: "operator.admin",
      params: objectOf({ id: TEXT, expectedVersion: VERSION, ...SETTINGS }, [
        "id",
        "expectedVersion",
      ]),
      handler: (params: UpdateInstanceParams) => service.update(params),
    },
    {
      name: "instances.delete",
      description: "Deletes an instance that nothing uses, with its state and secrets.",
      scope: "operator.admin",
      params: objectOf({ id: TEXT, expectedVersion: VERSION }, ["id"]),
      async handler(params: DeleteInstanceParams) {
        await service.delete(params);
        return { ok: true };
      },
    },
  ];
  // Plugins could have these names before the host did.
  return operations.map((it) => ({
    ...it,
    callerMistakes: CALLER_MISTAKES,
    yieldsToPlugins: true,
  }));
}

function objectOf(properties: object, required?: string[]): object {
  return { type: "object", properties, ...(required && { required }), additionalProperties: false };
}
