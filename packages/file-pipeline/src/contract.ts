import { join, resolve } from "node:path";
import {
  type Contract,
  defineContract,
  jobsPort,
  messageOf,
  type Registry,
  storePort,
} from "@holdfast/registry-core";
import { LocalDisk } from "@holdfast/registry-core/upkeep";
import { FILES_CHANGED, startBackground } from "./catalog/background.js";
import type { Catalog } from "./catalog/catalog.js";
import { DEFAULT_INSTANCES, SHARED_INSTANCES, UPLOADS_DIR } from "./catalog/defaults.js";
import { lazyService } from "./catalog/lazy-service.js";
import { CONFIG_SCHEMA, type FileSettings, fileSettings } from "./config.js";
import { fileApi, resolveLocalDirectories } from "./definitions/register.js";
import { serveFiles } from "./http/routes.js";
import { instancesPort } from "./instances-port.js";
import { fileOperations } from "./operations/index.js";
import { filePipeline, type FilePipelineApi } from "./plugin.js";
import type { FileService } from "./types/service.js";
import { uploadsPort } from "./uploads-port.js";

export interface FilePipelineOptions {
  /** Has the temporary files, and is where a local storage's relative directory starts. */
  dataDir: string;
  /** Files and folders that no local storage may hold or lie in, since an import publishes them. */
  privatePaths?: readonly string[] | undefined;
  /** `false` takes no path on the gateway until the service's `serve` is called. */
  serveRoutes?: boolean | undefined;
}

export function filePipelineContract(
  options: FilePipelineOptions,
): Contract<FilePipelineApi, FileService> {
  const dataDir = resolve(options.dataDir);
  const tempDir = join(dataDir, "file-temp");
  const privatePaths = [tempDir, ...(options.privatePaths ?? []).map((path) => resolve(path))];
  return defineContract<FilePipelineApi, FileService>({
    name: filePipeline.name,
    needs: [storePort, jobsPort, instancesPort],
    configSchema: CONFIG_SCHEMA,
    setup(registry) {
      const instances = registry.port(instancesPort);
      const settings = liveSettings(registry);
      const disk = new LocalDisk(registry.port(storePort), dataDir);
      let loading: Promise<Catalog> | undefined;
      let stopServing: (() => void) | undefined;
      let stopBackground: (() => Promise<void>) | undefined;

      async function load(): Promise<Catalog> {
        const { createCatalog } = await import("./catalog/catalog.js");
        const ports = { store: registry.port(storePort), jobs: registry.port(jobsPort), instances };
        return createCatalog({ registry, settings, disk, ...ports }, tempDir);
      }
      const catalog = (): Promise<Catalog> => (loading ??= load());

      const service: FileService = {
        ...lazyService(catalog),
        settings,
        serve() {
          if (!registry.closing) stopServing ??= serveFiles(registry, service);
        },
        start() {
          if (registry.closing || stopBackground) return;
          stopBackground = startBackground(registry, catalog, { tempDir, disk });
          if (settings().pipeline) void reportMistakes(registry, catalog());
        },
      };
      const uploads = registry.findPort(uploadsPort);
      const shared = uploads && {
        sharedUploads: { uploads, earlierDirectory: join(dataDir, UPLOADS_DIR) },
      };
      const defaults = shared ? SHARED_INSTANCES : DEFAULT_INSTANCES;
      for (const [id, declaration] of Object.entries(defaults)) {
        instances.declareDefault(id, declaration);
      }
      resolveLocalDirectories(instances, { dataDir, privatePaths });
      instances.addHooks({ beforeDelete: async ({ id }) => (await catalog()).pipelines.useOf(id) });
      if (options.serveRoutes ?? true) service.serve();

      return {
        api: (scope) => ({ ...fileApi(registry, scope), ...shared }),
        service,
        operations: fileOperations(service),
        events: [FILES_CHANGED],
        async stop() {
          stopServing?.();
          await stopBackground?.();
          await (await loading)?.close();
        },
      };
    },
  });
}

/** A typo in the config would otherwise first show at an upload. */
async function reportMistakes(registry: Registry, catalog: Promise<Catalog>): Promise<void> {
  try {
    const { pipelines } = await catalog;
    await pipelines.check((await pipelines.current()).pipeline);
  } catch (error) {
    if (!registry.closing) registry.logger.error(messageOf(error));
  }
}

/** The route is made once, so URLs keep the prefix that it has. */
function liveSettings(registry: Registry): () => FileSettings {
  const { pathPrefix } = fileSettings(registry.config);
  return registry.derive(() => ({ ...fileSettings(registry.config), pathPrefix }));
}
