import type { Job, JobHandler } from "@holdfast/registry-core";
import { itemService } from "../organization/item-service.js";
import { clearIndex } from "../organization/items.js";
import { runPostSave } from "../post-save/run.js";
import { createEngine } from "../steps/engine.js";
import type { FileService } from "../types/service.js";
import { findPublic } from "./access.js";
import { diskIfHere, onItsDisk } from "./elsewhere.js";
import { editFile, getFile, listFiles, organizeFile, retryFile } from "./files.js";
import { importPage } from "./import.js";
import { recoverUploads } from "./intents.js";
import { keys, QUEUES } from "./keys.js";
import type { Parts } from "./parts.js";
import { Pipelines } from "./pipelines.js";
import { Readers } from "./readers.js";
import { type StoredObject, valueOf } from "./records.js";
import { removeBytes } from "./removal.js";
import { upload } from "./upload.js";

/** All of the contract that is loaded on first use. */
export interface Catalog {
  readonly files: Omit<FileService, "settings" | "serve" | "start">;
  readonly pipelines: Pipelines;
  readonly handlers: Record<keyof typeof QUEUES, JobHandler>;
  recover(): Promise<void>;
  diskIfHere(object: StoredObject): Promise<string | null>;
  close(): Promise<void>;
}

export function createCatalog(
  host: Omit<Parts, "engine" | "pipelines" | "readers">,
  tempDir: string,
): Catalog {
  const { registry, store, jobs, instances, settings } = host;
  const engine = createEngine({ registry, tempDir, limits: () => settings().limits });
  const pipelines = new Pipelines(store, instances, settings);
  const parts: Parts = { ...host, engine, pipelines, readers: new Readers() };
  const removalOf = async ({ payload }: Job): Promise<StoredObject> =>
    payload as unknown as StoredObject;
  const fileOf = async ({ id }: Job): Promise<StoredObject | undefined> => {
    const record = await store.get(keys.file(id));
    return record && valueOf<StoredObject>(record);
  };
  return {
    pipelines,
    files: {
      upload: (request) => upload(parts, request),
      find: (publicPath, params) => findPublic(parts, publicPath, params),
      list: (ownerId, query) => listFiles(parts, ownerId, query),
      get: (ownerId, id) => getFile(parts, ownerId, id),
      delete: (ownerId, id) => editFile(parts, ownerId, id, () => "delete"),
      organize: (ownerId, id, lists) => organizeFile(parts, ownerId, id, lists),
      retry: (ownerId, id) => retryFile(parts, ownerId, id),
      import: (request) => importPage(parts, request),
      tags: itemService(store, jobs, "tag"),
      collections: itemService(store, jobs, "collection"),
      pipeline: () => pipelines.current(),
      setPipeline: (pipeline, expectedVersion) => pipelines.save(pipeline, expectedVersion),
    },
    handlers: {
      postSave: onItsDisk(parts, QUEUES.postSave, fileOf, (job) => runPostSave(parts, job)),
      removal: onItsDisk(parts, QUEUES.removal, removalOf, (job) => removeBytes(parts, job)),
      async unindex({ payload, signal }) {
        await clearIndex(store, (payload as { prefix: string }).prefix, signal);
        return undefined;
      },
    },
    recover: () => recoverUploads(parts),
    diskIfHere: (object) => diskIfHere(parts, object),
    close: () => engine.close(),
  };
}
