import type { Server } from "node:http";
import type { AddressInfo } from "node:net";
import { isDeepStrictEqual } from "node:util";
import type { AgentHooks } from "@holdfast/agent-hooks";
import type { CliCommands } from "@holdfast/cli-commands";
import type { ControlUi } from "@holdfast/control-ui";
import type { FileService } from "@holdfast/file-pipeline";
import type { Gateway } from "@holdfast/gateway";
import type { InstancesService, StoreVault } from "@holdfast/instance-services";
import type { PluginManager } from "@holdfast/loader";
import type { MediaGenerationService } from "@holdfast/media-generation";
import type { PreviewsService } from "@holdfast/previews";
import {
  type CleanupOptions,
  type CleanupReport,
  createRegistry,
  type Diagnostic,
  type Log,
  provide,
  type Registry,
  replicasPort,
} from "@holdfast/registry-core";
import type { SandboxService } from "@holdfast/sandbox";
import type { AgentRunner, SessionWorkflow } from "@holdfast/session-workflow";
import type { TtsService } from "@holdfast/tts";
import { gatewayConfigOf, configForPlugins } from "./config.js";
import { type ConfigReload, configReloadContract } from "./config-reload.js";
import { concealConfigSecrets } from "./config-secrets.js";
import { hostContracts, readValidConfig } from "./contracts.js";
import { dataPaths, prepareDataDir } from "./data-dir.js";
import { membershipOf } from "./membership.js";
import { canServe, type HostOptions } from "./options.js";
import { hostPorts } from "./ports.js";
import { Readiness } from "./readiness.js";
import { keyInVariable } from "./secret-key.js";
import { shutDown } from "./shut-down.js";
import { openStorage, reportBucketTrouble, storagePorts } from "./storage.js";
import { dataLeftInSqlite, openHostStore } from "./store.js";
import { storeConfigOf } from "./store-config.js";
import { startTelemetry } from "./telemetry.js";
import { tokenOf } from "./token.js";
import { KEY_VARIABLE } from "./variables.js";

export const DEFAULT_PORT = 18789;

export interface Host extends AsyncDisposable {
  readonly registry: Registry;
  readonly plugins: PluginManager;
  readonly gateway: Gateway;
  readonly agentHooks: AgentHooks;
  readonly sessions: SessionWorkflow;
  readonly agentRunner: AgentRunner;
  readonly cliCommands: CliCommands;
  readonly controlUi: ControlUi;
  readonly tts: TtsService;
  readonly mediaGeneration: MediaGenerationService;
  readonly sandbox: SandboxService;
  readonly instances: InstancesService;
  readonly files: FileService;
  readonly previews: PreviewsService;
  readonly vault: StoreVault;
  /** The token with every scope. A host that starts no services generates none. */
  readonly token: string | undefined;
  /** What the config had at the start that has no effect. `serve` and `mount` log it. */
  readonly configWarnings: readonly Diagnostic[];
  /** Listens, loads every enabled plugin, and then admits clients. */
  serve(options?: { port?: number | undefined }): Promise<{ url: string; port: number }>;
  /** Like `serve`, on a server of your own, whose other paths keep working. */
  mount(server: Server): Promise<void>;
  /** Reads `configFile` again, and reloads the plugins whose entry changed. */
  reloadConfig(): Promise<ConfigReload>;
  /**
   * Fails `/readyz`, waits `gateway.shutdownDelayMs`, drains, disposes, and closes the store.
   * A replica first gives its runs and media tasks `graceMs` to end.
   */
  close(options?: CleanupOptions): Promise<CleanupReport>;
}

/** Reads the config, opens the store and composes the contracts. No plugin is loaded yet. */
export async function createHost(options: HostOptions): Promise<Host> {
  const { log, clock, limits, mode = "full", startServices = true, ownership } = options;
  const initial = await readValidConfig(options);
  const { config } = initial;
  const secretKey = keyInVariable(options.variables, KEY_VARIABLE);
  const paths = dataPaths(options.dataDir);
  await prepareDataDir(paths);

  const onPostgres = storeConfigOf(options, config) !== undefined;
  const isReplica = onPostgres && canServe(options);
  const warnings = [...initial.warnings, ...(onPostgres ? await dataLeftInSqlite(paths.root) : [])];

  const settings = gatewayConfigOf(config);
  const token = await tokenOf(options, settings, isReplica);
  let currentPort: () => number | undefined = () => undefined;
  const withToken = { ...settings, auth: { ...settings.auth, token } };
  let wholeConfig = config;
  const contracts = hostContracts(
    options,
    withToken,
    () => currentPort(),
    () => wholeConfig,
    () => readiness.check(),
  );
  const configReload = configReloadContract({
    initial,
    async read() {
      const checked = await readValidConfig(options);
      concealConfigSecrets(checked.config, registry.secrets);
      return checked;
    },
    plugins: (registry) => registry.get(contracts.plugins),
    applyHidden(next) {
      const changed = ["instances", "previews"].some(
        (key) => !isDeepStrictEqual(next[key], wholeConfig[key]),
      );
      wholeConfig = next;
      if (next.files) files.serve();
      if (next.previews) previews.serve();
      return changed;
    },
  });

  let registry: Registry;
  // Through the registry, which hides secrets, once there is one.
  let logTo = log;
  const storeLog: Log = (level, message) => logTo?.(level, message);
  const storage = await openStorage(options.storeInMemory ? {} : config, paths, storeLog);
  const opened = await openHostStore({ ...options, log: storeLog, runsJobs: isReplica }, config);
  const readiness = new Readiness(opened.store);
  const { ports, vault } = hostPorts(options, opened, () => registry);
  ports.push(...storagePorts(storage));
  const membership = isReplica
    ? membershipOf(options, withToken.auth, opened.store, storeLog)
    : undefined;
  if (membership) ports.push(provide(replicasPort, membership.replicas));
  try {
    registry = createRegistry({
      contracts: [...contracts.all, configReload],
      ports,
      config: configForPlugins(initial),
      log,
      clock,
      limits,
      mode,
      startServices,
      ownership,
    });
  } catch (error) {
    await opened.close();
    throw error;
  }
  logTo = (level, message) => registry.logger[level](message);
  concealConfigSecrets(config, registry.secrets);
  if (secretKey) for (const it of [secretKey, secretKey.toUpperCase()]) registry.secrets.add(it);
  const flushTelemetry = await startTelemetry(options, config, registry);

  const gateway = registry.get(contracts.gateway);
  const plugins = registry.get(contracts.plugins);
  const sessions = registry.get(contracts.sessions);
  const controlUi = registry.get(contracts.controlUi);
  const instances = registry.get(contracts.instances);
  const files = registry.get(contracts.files);
  const previews = registry.get(contracts.previews);
  const mediaGeneration = registry.get(contracts.mediaGeneration);
  let hasBeenReady = false;
  let closing: Promise<CleanupReport> | undefined;

  async function start(): Promise<void> {
    for (const warning of warnings) registry.report(warning);
    await membership?.join();
    await plugins.loadAll();
    await vault.purgeIfDue();
    // A slow instance delays only its own callers.
    void instances.start();
    files.start();
    if (canServe(options)) void reportBucketTrouble(storage, registry);
    if (canServe(options)) previews.start();
    if (canServe(options)) registry.get(contracts.sandbox).start();
    // After the plugins, so that a run left queued by a crash meets their policies.
    await sessions.start();
    await mediaGeneration.recoverTasks();
    gateway.markReady();
    hasBeenReady = true;
  }

  function close(cleanup?: CleanupOptions): Promise<CleanupReport> {
    const delayMs = hasBeenReady ? (options.shutdownDelayMs ?? settings.shutdownDelayMs) : 0;
    const graceMs = cleanup?.graceMs ?? limits?.graceMs;
    const working = { sessions, media: mediaGeneration };
    const parts = { registry, readiness, membership, working, store: opened, flushTelemetry };
    return (closing ??= shutDown(parts, { cleanup, delayMs, graceMs }));
  }

  return {
    registry,
    plugins,
    gateway,
    agentHooks: registry.get(contracts.agentHooks),
    sessions,
    agentRunner: registry.get(contracts.agentRunner),
    cliCommands: registry.get(contracts.cliCommands),
    controlUi,
    tts: registry.get(contracts.tts),
    mediaGeneration,
    sandbox: registry.get(contracts.sandbox),
    instances,
    files,
    previews,
    vault,
    token,
    configWarnings: warnings,
    async serve({ port = settings.port ?? DEFAULT_PORT } = {}) {
      const address = await gateway.listen({ port, bind: settings.bind });
      currentPort = () => address.port;
      controlUi.serve();
      files.serve();
      previews.serve();
      await start();
      return address;
    },
    async mount(server) {
      gateway.mount(server);
      // The root of a shared server is its owner's.
      if (controlUi.path !== "/") controlUi.serve();
      if (wholeConfig.files) files.serve();
      if (wholeConfig.previews) previews.serve();
      currentPort = () => (server.address() as AddressInfo | null)?.port;
      await start();
    },
    reloadConfig: registry.get(configReload),
    close,
    async [Symbol.asyncDispose]() {
      await close();
      await registry[Symbol.asyncDispose]();
    },
  };
}
