import { randomUUID } from "node:crypto";
import { watched } from "../io/streams.js";
import { readTempFile } from "../io/temp-space.js";
import type { Environment } from "./environment.js";
import { type ProcessorRun, runStep } from "./processor.js";
import { read, storedContent } from "./storage.js";
import type { Accessed, AccessRun, PlannedStep, Request } from "./types.js";

export async function runAccess(
  env: Environment,
  { stored, metadata, steps, mode }: AccessRun,
  request: Request,
): Promise<Accessed> {
  const content = storedContent(env, stored, metadata, request);
  const run: ProcessorRun = {
    stage: "access",
    content,
    data: env.instances.createData(),
    maxOutputBytes: Infinity,
    lend: (scope) => ({ input: { metadata: scope.input().metadata, getFile: scope.getFile } }),
  };
  try {
    for (const step of steps) await runStep(env, run, step, request);
    if (!content.isOriginal) {
      const stream = watched(readTempFile(await content.file()), {
        signal: request.signal,
        onEnd: () => content.release(),
      });
      return { type: "stream", stream, metadata: { ...content.metadata }, original: false };
    }
  } catch (error) {
    await content.release();
    throw error;
  }

  // The storage answers even if a step has loaded the file, since it may prefer to redirect.
  await content.release();
  const result = await read(env, stored, mode, request);
  if (result.type === "redirect") return result;
  const byteSize = result.byteSize ?? metadata.byteSize;
  return {
    type: "stream",
    stream: result.stream,
    metadata: { ...metadata, byteSize },
    original: true,
  };
}

export async function cacheable(env: Environment, steps: readonly PlannedStep[]): Promise<boolean> {
  const request = { requestId: randomUUID() };
  for (const { instance } of steps) {
    const forbids = await env.call(
      instance,
      "access",
      "ask about caching",
      request,
      ({ runtime }) => runtime.cacheable === false,
    );
    if (forbids) return false;
  }
  return true;
}
