import { copyJson, HoldfastError, isHoldfastError } from "@holdfast/registry-core";
import type { InstanceCall } from "../instances-port.js";
import { Content } from "../io/content.js";
import { type Bytes, watched } from "../io/streams.js";
import type { ListInput, Locator, Metadata, ReadResult, WriteInput } from "../types/plugins.js";
import { CallScope } from "./call-scope.js";
import type { Environment, InnerRequest } from "./environment.js";
import { blame } from "./errors.js";
import { membersOf } from "./results.js";
import { checkedListing, checkedLocator, checkedRead, type Listing } from "./storage-results.js";
import type { Request, StoredFile } from "./types.js";

export async function write(
  env: Environment,
  instance: string,
  { operationId, fileId, storageKey, file }: Omit<WriteInput, "file"> & { file: Content },
  request: Request,
): Promise<Locator> {
  let writing: Promise<Locator> | undefined;
  const work = (call: InstanceCall): Promise<Locator> =>
    (writing = CallScope.run(env, call, file, async (scope) => {
      const input = { operationId, fileId, storageKey, file: scope.input() };
      return checkedLocator(call, membersOf(await scope.invoke("write", input)).locator);
    }));
  try {
    return await env.call(instance, "storage", "write a file", request, work);
  } catch (error) {
    // A cancelled write may still succeed, and its locator is needed to delete the file.
    const locator = await writing?.catch(() => undefined);
    if (locator === undefined) throw error;
    return locator;
  }
}

export function read(
  env: Environment,
  { instance, storageKey, locator }: StoredFile,
  mode: "auto" | "stream",
  request: InnerRequest,
): Promise<ReadResult> {
  return env.call(instance, "storage", "read a file", request, async (call) => {
    const input = { storageKey, locator: copyJson(locator), mode };
    const result = checkedRead(call, await call.invoke("read", input), mode);
    if (result.type === "redirect") return result;
    const stream = watched(result.stream, {
      signal: request.signal,
      onEnd: call.retain(`stream a file from "${instance}"`),
      mapError: (error) => call.mapError(error),
    });
    return { ...result, stream };
  });
}

export async function openStream(
  env: Environment,
  stored: StoredFile,
  request: InnerRequest,
): Promise<Bytes> {
  return ((await read(env, stored, "stream", request)) as { stream: Bytes }).stream;
}

/** A stored file that is copied to a temporary one when a step first asks for it. */
export function storedContent(
  env: Environment,
  stored: StoredFile,
  metadata: Readonly<Metadata>,
  { requestId }: Request,
): Content {
  return new Content(metadata, async (signal, caller) => {
    const stream = await openStream(env, stored, { requestId, signal, caller });
    return env.space.save(stream, Infinity, signal);
  });
}

export function deleteStored(
  env: Environment,
  { instance, storageKey, locator }: StoredFile,
  operationId: string,
  request: Request,
): Promise<void> {
  return env.call(instance, "storage", "delete a file", request, async (call) => {
    try {
      await call.invoke("delete", { operationId, storageKey, locator: copyJson(locator) });
    } catch (error) {
      if (!isHoldfastError(error, "PLUGIN_NOT_FOUND")) throw error;
    }
  });
}

export function list(
  env: Environment,
  instance: string,
  input: ListInput,
  request: Request,
): Promise<Listing> {
  return env.call(instance, "storage", "list files", request, async (call) => {
    if (typeof call.runtime.listFiles !== "function") {
      const problem = `The storage "${instance}" cannot list its files.`;
      throw new HoldfastError("UNSUPPORTED", problem, blame(call));
    }
    return checkedListing(call, await call.invoke("listFiles", { ...input }), input.limit);
  });
}
