import type { Registry } from "@holdfast/registry-core";
import type { FileLimits } from "../config.js";
import { instancesPort } from "../instances-port.js";
import { Content } from "../io/content.js";
import type { Detected } from "../io/detect.js";
import type { Bytes } from "../io/streams.js";
import { TempSpace } from "../io/temp-space.js";
import { cacheable, runAccess } from "./access.js";
import { Environment } from "./environment.js";
import { cancelled } from "./errors.js";
import { runPostSave } from "./post-save.js";
import { deleteStored, list, openStream, read, write } from "./storage.js";
import type { Engine, HeldFile, Request } from "./types.js";
import { generate, runUpload } from "./upload.js";

export interface EngineOptions {
  registry: Registry;
  /** Made when it is first needed. Several processes may share it. */
  tempDir: string;
  limits: () => FileLimits;
  /** How much of the temporary files may stay in memory. */
  memoryBytes?: number | undefined;
}

export function createEngine({ registry, tempDir, limits, memoryBytes }: EngineOptions): Engine {
  const space = new TempSpace(tempDir, () => limits().maxTempBytes, registry.logger, memoryBytes);
  const instances = registry.port(instancesPort);
  const env = new Environment({ instances, space, limits, clock: registry.clock });

  async function receive(
    source: Bytes | AsyncIterable<Uint8Array>,
    { signal }: Request,
  ): Promise<HeldFile> {
    try {
      const { file, metadata } = await env.saveAndDetect(source, limits().maxUploadBytes, signal);
      return new Content(metadata, file);
    } catch (error) {
      throw signal?.aborted && error === signal.reason ? cancelled(error) : error;
    }
  }

  return {
    receive,
    fetch: async (stored, request) => receive(await openStream(env, stored, request), request),
    runUpload: (run, request) => runUpload(env, run, request),
    generate: (instance, input, request) => generate(env, instance, input, request),
    write: (instance, input, request) =>
      write(env, instance, { ...input, file: input.file as Content<Detected> }, request),
    read: (stored, mode, request) => read(env, stored, mode, request),
    delete: (stored, operationId, request) => deleteStored(env, stored, operationId, request),
    list: (instance, input, request) => list(env, instance, input, request),
    runAccess: (run, request) => runAccess(env, run, request),
    cacheable: (steps) => cacheable(env, steps),
    runPostSave: (run, request) => runPostSave(env, run, request),
    close: () => space.close(),
  };
}
