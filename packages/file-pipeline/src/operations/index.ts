import {
  hasScope,
  HoldfastError,
  type Operation,
  type OperationContext,
  type Scope,
} from "@holdfast/registry-core";
import { PIPELINE_SCHEMA } from "../config.js";
import type { FileService } from "../types/service.js";
import type { FileOperations, Owned } from "../types/wire.js";

const ID = { type: "string", minLength: 1, maxLength: 128 };
const IDS = { type: "array", items: ID, maxItems: 1000 };
const TEXT = { type: "string", maxLength: 4096 };
const LIMIT = { type: "integer", minimum: 1, maximum: 100 };
const OWNER = {
  type: ["string", "null"],
  minLength: 1,
  maxLength: 256,
  description: "For operator.admin: acts for this owner, or with null for guests.",
};

const CALLER_MISTAKES = [
  "CONFIG_INVALID",
  "CONFLICT",
  "INSTANCE_NOT_FOUND",
  "INVALID_INPUT",
  "NOT_FOUND",
  "UNSUPPORTED",
];

interface Spec<Name extends keyof FileOperations> {
  description: string;
  scope: Scope;
  params: object;
  handler(
    params: FileOperations[Name]["params"],
    context: OperationContext,
  ): Promise<FileOperations[Name]["result"]>;
}

function operation<Name extends keyof FileOperations>(name: Name, spec: Spec<Name>): Operation {
  return {
    name,
    ...spec,
    callerMistakes: CALLER_MISTAKES,
    // Plugins could have these names before the host did.
    yieldsToPlugins: true,
  };
}

function paramsOf(properties: object, required: string[] = []): object {
  return { type: "object", properties, required, additionalProperties: false };
}

function ownedParams(properties: object, required?: string[]): object {
  return paramsOf({ ownerId: OWNER, ...properties }, required);
}

function ownerOf({ ownerId: named }: Owned, context: OperationContext): string | null {
  const { ownerId, scopes } = context;
  if (named === undefined || named === ownerId) {
    if (ownerId !== undefined) return ownerId;
    throw new HoldfastError("FORBIDDEN", "This call has no owner.", {
      remedy: "Call with a token, or with operator.admin and `ownerId`.",
    });
  }
  if (hasScope(scopes, "operator.admin")) return named;
  const problem = "Acting for another owner needs operator.admin.";
  throw new HoldfastError("FORBIDDEN", problem, { field: "ownerId" });
}

export function fileOperations(files: FileService): Operation[] {
  const oneFile = ownedParams({ id: ID }, ["id"]);
  return [
    operation("files.list", {
      description: "Lists the owner's files, newest first.",
      scope: "operator.read",
      params: ownedParams({ tagId: ID, collectionId: ID, limit: LIMIT, cursor: TEXT }),
      handler: (params, context) => files.list(ownerOf(params, context), params),
    }),
    operation("files.get", {
      description: "Gives one file, with its processing results.",
      scope: "operator.read",
      params: oneFile,
      handler: (params, context) => files.get(ownerOf(params, context), params.id),
    }),
    operation("files.delete", {
      description: "Ends access to a file, and removes its bytes from the storage.",
      scope: "operator.write",
      params: oneFile,
      async handler(params, context) {
        await files.delete(ownerOf(params, context), params.id);
        return { ok: true };
      },
    }),
    operation("files.organize", {
      description: "Replaces a file's tags, its collections, or both.",
      scope: "operator.write",
      params: ownedParams({ id: ID, tagIds: IDS, collectionIds: IDS }, ["id"]),
      handler: ({ id, tagIds, collectionIds, ...owned }, context) =>
        files.organize(ownerOf(owned, context), id, { tagIds, collectionIds }),
    }),
    operation("files.retry", {
      description: "Runs a file's post-save steps again.",
      scope: "operator.write",
      params: oneFile,
      async handler(params, context) {
        const ownerId = ownerOf(params, context);
        const { blocked } = await files.get(ownerId, params.id);
        if (blocked && !hasScope(context.scopes, "operator.admin")) {
          const problem = "Running a blocked file's steps again needs operator.admin.";
          throw new HoldfastError("FORBIDDEN", problem);
        }
        return files.retry(ownerId, params.id);
      },
    }),
    operation("files.import", {
      description: "Makes records for one page of the files that a storage has.",
      scope: "operator.admin",
      params: ownedParams({ storage: ID, scope: TEXT, cursor: TEXT, limit: LIMIT }, ["storage"]),
      handler: (params, context) =>
        files.import({
          ...params,
          ownerId: ownerOf(params, context),
          userId: context.ownerId ?? null,
          signal: context.signal,
        }),
    }),
    operation("files.pipeline.get", {
      description: "Gives the pipeline in use, and where it comes from.",
      scope: "operator.read",
      params: paramsOf({}),
      handler: () => files.pipeline(),
    }),
    operation("files.pipeline.set", {
      description: "Saves the pipeline, or with null goes back to the config's.",
      scope: "operator.admin",
      params: paramsOf(
        {
          pipeline: {
            ...PIPELINE_SCHEMA,
            type: ["object", "null"],
            required: Object.keys(PIPELINE_SCHEMA.properties),
          },
          expectedVersion: { type: "integer", minimum: 0 },
        },
        ["pipeline", "expectedVersion"],
      ),
      handler: ({ pipeline, expectedVersion }) => files.setPipeline(pipeline, expectedVersion),
    }),
    ...itemOperations(files, "tags"),
    ...itemOperations(files, "collections"),
  ];
}

function itemOperations(files: FileService, kind: "tags" | "collections"): Operation[] {
  const items = files[kind];
  const text = { name: TEXT, description: TEXT };
  return [
    operation(`files.${kind}.list`, {
      description: `Lists the owner's ${kind} by name, with how many files each has.`,
      scope: "operator.read",
      params: ownedParams({ q: TEXT, limit: LIMIT, offset: { type: "integer", minimum: 0 } }),
      handler: (params, context) => items.list(ownerOf(params, context), params),
    }),
    operation(`files.${kind}.create`, {
      description: `Adds to the owner's ${kind}, or gives the one that has the name.`,
      scope: "operator.write",
      params: ownedParams(text, ["name"]),
      handler: (params, context) => items.create(ownerOf(params, context), params),
    }),
    operation(`files.${kind}.rename`, {
      description: `Renames one of the owner's ${kind}.`,
      scope: "operator.write",
      params: ownedParams({ id: ID, ...text }, ["id", "name"]),
      handler: (params, context) => items.rename(ownerOf(params, context), params.id, params),
    }),
    operation(`files.${kind}.delete`, {
      description: `Deletes one of the owner's ${kind}. Its files stay.`,
      scope: "operator.write",
      params: ownedParams({ id: ID }, ["id"]),
      async handler(params, context) {
        await items.delete(ownerOf(params, context), params.id);
        return { ok: true };
      },
    }),
  ];
}
