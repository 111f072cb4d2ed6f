import { randomUUID } from "node:crypto";
import { HoldfastError, type StoredRecord } from "@holdfast/registry-core";
import type { AccessRun } from "../steps/types.js";
import type { FileContent, PublicFile } from "../types/service.js";
import { fileElsewhere, isElsewhere } from "./elsewhere.js";
import { notFound } from "./errors.js";
import { digest, keys } from "./keys.js";
import type { Parts } from "./parts.js";
import { logicalKeyOf } from "./public-paths.js";
import { type Claim, type FileRecord, valueOf, whereIs } from "./records.js";

export async function findPublic(
  parts: Parts,
  publicPath: string,
  params?: URLSearchParams,
): Promise<PublicFile> {
  const { store, pipelines } = parts;
  const { pathPrefix, limits } = parts.settings();
  const logicalKey = logicalKeyOf(pathPrefix, publicPath);
  const claim = logicalKey === undefined ? undefined : await store.get(keys.path(logicalKey));
  const file = publicFileIn(claim && (await store.get(keys.file(valueOf<Claim>(claim).fileId))));
  const { pipeline } = await pipelines.current();
  const steps = await pipelines.plan(pipeline.access, params);
  const { id, originalName, createdAt, metadata } = file;
  return {
    id,
    originalName,
    createdAt,
    metadata,
    revision: digest(JSON.stringify([id, steps, limits.maxDimension, limits.maxPixels])),
    cacheable: await parts.engine.cacheable(steps),
    open: ({ mode = "auto", signal } = {}) =>
      open(parts, id, { stored: whereIs(file), metadata, steps, mode }, signal),
  };
}

function publicFileIn(record: StoredRecord | undefined): FileRecord {
  if (!record) throw notFound("file");
  const file = valueOf<FileRecord>(record);
  if (file.blocked) throw new HoldfastError("FORBIDDEN", "This file is blocked.");
  return file;
}

async function open(
  parts: Parts,
  id: string,
  run: AccessRun,
  signal: AbortSignal | undefined,
): Promise<FileContent> {
  const leave = parts.readers.enter(id);
  try {
    const file = publicFileIn(await parts.store.get(keys.file(id)));
    if (await isElsewhere(parts, file)) throw fileElsewhere(file);
    const content = await parts.engine.runAccess(run, { requestId: randomUUID(), signal });
    if (content.type === "stream") return { ...content, stream: until(content.stream, leave) };
    leave();
    return content;
  } catch (error) {
    leave();
    throw error;
  }
}

/** The same bytes. `ended` is called once the source has closed, failed or been cancelled. */
function until(source: ReadableStream<Uint8Array>, ended: () => void): ReadableStream<Uint8Array> {
  const reader = source.getReader();
  reader.closed.then(ended, ended);
  return new ReadableStream(
    {
      async pull(controller) {
        const { done, value } = await reader.read();
        if (done) controller.close();
        else controller.enqueue(value);
      },
      cancel: (reason) => reader.cancel(reason),
    },
    { highWaterMark: 0 },
  );
}
