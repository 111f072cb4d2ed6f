import { dirname, resolve } from "node:path";
import {
  type Contract,
  type ContractInstance,
  defineContract,
  type HostConfig,
  jobsPort,
  type Registry,
  replicasPort,
  storePort,
  vaultPort,
} from "@holdfast/registry-core";
import { LocalDisk } from "@holdfast/registry-core/upkeep";
import {
  concealPreviewSecrets,
  CONFIG_SCHEMA,
  type PreviewSettings,
  previewSettings,
} from "./config.js";
import { servePreviews } from "./http/routes.js";
import { loadDriver } from "./lifecycle/drivers.js";
import { hostClosing } from "./lifecycle/errors.js";
import type { RemovalRequest } from "./lifecycle/forks.js";
import { REMOVAL_TOPIC } from "./lifecycle/keys.js";
import { lazyLifecycle, type WithLifecycle } from "./lifecycle/lazy.js";
import type { ReplicaLifecycle } from "./lifecycle/lifecycle.js";
import { startSweeps } from "./lifecycle/sweeper.js";
import type { PreviewsService } from "./types/service.js";
import { startWebhookWorker } from "./webhook/worker.js";

export interface PreviewsOptions {
  /**
   * Where forks that are files go. It is created with the first, and must hold nothing else. On a
   * store that replicas share, a file `disk-id` is kept beside it.
   */
  forksDir: string;
  /** Where a Yard's relative `source` starts. By default, the working directory. */
  baseDir?: string | undefined;
  /**
   * Gives the config that has the `previews` key; a new object is a new config. By default it is
   * the registry's, where plugins can read the passwords.
   */
  config?: (() => HostConfig) | undefined;
  /** `pg_dump` gets its `PATH`, `HOME`, `PGPASSWORD` and `PGPASSFILE`. By default it is empty. */
  env?: Readonly<NodeJS.ProcessEnv> | undefined;
  /** `false` takes no path on the gateway until the service's `serve` is called. */
  serveRoutes?: boolean | undefined;
}

export function previewsContract(options: PreviewsOptions): Contract<object, PreviewsService> {
  return defineContract<object, PreviewsService>({
    name: "previews",
    needs: [storePort, vaultPort, jobsPort],
    configSchema: CONFIG_SCHEMA,
    setup: (registry) => setUp(registry, options),
  });
}

function setUp(
  registry: Registry,
  options: PreviewsOptions,
): ContractInstance<object, PreviewsService> {
  const settings = liveSettings(registry, options.config ?? (() => registry.config));
  const stopping = new AbortController();
  const running = new Set<Promise<unknown>>();
  let loading: Promise<ReplicaLifecycle> | undefined;
  let stopServing: (() => void) | undefined;
  let stopBackground: (() => Promise<void>) | undefined;

  async function load(): Promise<ReplicaLifecycle> {
    const { createLifecycle } = await import("./lifecycle/lifecycle.js");
    return createLifecycle({
      registry,
      store: registry.port(storePort),
      vault: registry.port(vaultPort),
      forksDir: resolve(options.forksDir),
      disk: new LocalDisk(registry.port(storePort), dirname(resolve(options.forksDir))),
      baseDir: resolve(options.baseDir ?? "."),
      variables: options.env ?? {},
      stopping: stopping.signal,
      settings,
      driverFor: loadDriver,
    });
  }

  const run: WithLifecycle = async (work) => {
    stopping.signal.throwIfAborted();
    const result = (loading ??= load()).then(work);
    running.add(result);
    return result.finally(() => running.delete(result));
  };

  const service: PreviewsService = {
    ...lazyLifecycle(run),
    settings,
    serve() {
      if (!stopping.signal.aborted) stopServing ??= servePreviews(registry, service);
    },
    start() {
      if (registry.closing || stopBackground) return;
      const stopAnswering = registry
        .findPort(replicasPort)
        ?.answer(REMOVAL_TOPIC, (asked) => run((it) => it.removeIfHere(asked as RemovalRequest)));
      const stopSweeping = startSweeps(registry, service);
      const stopWorker = startWebhookWorker(registry, service);
      stopBackground = async () => {
        stopAnswering?.();
        await Promise.all([stopSweeping(), stopWorker()]);
      };
    },
  };
  if (options.serveRoutes ?? true) service.serve();

  return {
    service,
    async stop() {
      stopServing?.();
      // The worker first, so that a build which it has under way does not count as a failure.
      const background = stopBackground?.();
      stopping.abort(hostClosing());
      await Promise.allSettled(running);
      await background;
    },
  };
}

function liveSettings(registry: Registry, read: () => HostConfig): () => PreviewSettings {
  let known: { config: HostConfig; settings: PreviewSettings } | undefined;
  const settings = (): PreviewSettings => {
    const config = read();
    if (known?.config !== config) {
      concealPreviewSecrets(config, registry.secrets);
      known = { config, settings: previewSettings(config) };
    }
    return known.settings;
  };
  settings();
  return settings;
}
