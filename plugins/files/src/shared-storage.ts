import { lstat } from "node:fs/promises";
import type {
  Definition,
  FileInput,
  ListInput,
  ListResult,
  SharedUploads,
  StoragePlugin,
} from "@holdfast/file-pipeline/plugin";
import { PluginError, retainStream } from "@holdfast/instance-services/plugin";
import { isHoldfastError, type Uploads } from "@holdfast/registry-core";
import { explained, ifPresent } from "./disk/errors.js";
import { pathOf } from "./disk/layout.js";
import { readFileAt } from "./disk/reading.js";
import { deleteFile } from "./disk/writing.js";
import { identity } from "./identity.js";

const CODES: Readonly<Record<string, PluginError["code"]>> = {
  FILES_INVALID_INPUT: "INVALID_INPUT",
  S3_ACCESS_DENIED: "ACCESS_DENIED",
  S3_NO_BUCKET: "INVALID_CONFIG",
  S3_WRONG_REGION: "INVALID_CONFIG",
  S3_UNAVAILABLE: "NETWORK",
  S3_TIMEOUT: "NETWORK",
};

/** Takes the place of the default local storage, whose files it still reads and deletes. */
export function sharedStorage(shared: SharedUploads): Definition<"storage"> {
  return {
    ...identity("shared-storage", "Host's bucket", "Keeps files where every replica finds them."),
    kind: "storage",
    configSchemaVersion: 1,
    createInstance: async () => storageOn(shared),
  };
}

function storageOn({ uploads, earlierDirectory: root }: SharedUploads): StoragePlugin {
  const isOnDisk = async (key: string): Promise<boolean> =>
    (await explained(ifPresent(pathOf(root, key).then(lstat)))) !== undefined;

  return {
    async write({ storageKey, operationId, file }, { signal }) {
      const upload = { writer: operationId, content: contentOf(file), signal };
      if ((await isOnDisk(storageKey)) || !(await told(uploads.create(storageKey, upload)))) {
        throw new PluginError("CONFLICT", "The storage has another file under this key.");
      }
      return {};
    },
    async read({ storageKey }, { signal }) {
      // The bucket first: a file that was moved may since have been replaced at another replica.
      const content = await told(uploads.read(storageKey));
      if (!content) return explained(readFileAt(root, storageKey, signal));
      return { type: "stream", stream: retainStream(streamOf(content), () => undefined, signal) };
    },
    async delete({ storageKey }) {
      await told(uploads.delete(storageKey));
      await explained(deleteFile(root, storageKey));
    },
    listFiles: (query) => told(listPage(uploads, query)),
  };
}

async function* contentOf(file: FileInput): AsyncIterable<Uint8Array> {
  yield* await file.openRead();
}

function streamOf(content: AsyncIterable<Uint8Array>): ReadableStream<Uint8Array> {
  const chunks = content[Symbol.asyncIterator]();
  return new ReadableStream({
    async pull(controller) {
      const next = await told(chunks.next());
      if (next.done) controller.close();
      else controller.enqueue(next.value);
    },
    async cancel() {
      await chunks.return?.();
    },
  });
}

async function listPage(uploads: Uploads, query: ListInput): Promise<ListResult> {
  const scope = query.scope?.replace(/\/$/, "");
  const items: ListResult["items"] = [];
  for await (const { key, size } of uploads.list(scope ? `${scope}/` : "", query.cursor)) {
    if (items.length >= query.limit) return { items, nextCursor: items.at(-1)?.storageKey ?? null };
    items.push({ storageKey: key, byteSize: size });
  }
  return { items, nextCursor: null };
}

/** The host shows only a `PluginError`, and tries again only if it says so. */
async function told<T>(work: Promise<T>): Promise<T> {
  try {
    return await work;
  } catch (error) {
    if (!isHoldfastError(error)) throw error;
    throw new PluginError(CODES[error.code] ?? "SERVICE", error.message, error.retryable);
  }
}
