import { dirname, join, resolve } from "node:path";
import { agentHooksContract } from "@holdfast/agent-hooks";
import { agentRunnerContract } from "@holdfast/ai-sdk/runner";
import { boardWidgetsContract } from "@holdfast/board-widgets";
import { cliCommandsContract } from "@holdfast/cli-commands";
import { controlUiContract } from "@holdfast/control-ui";
import { controlUiDescriptorsContract } from "@holdfast/control-ui-descriptors";
import { filePipelineContract } from "@holdfast/file-pipeline";
import { flatApiContract } from "@holdfast/flat-api";
import { gatewayContract } from "@holdfast/gateway";
import { instanceServicesContract } from "@holdfast/instance-services";
import { interopContract, openclawFormat, picloomFormat } from "@holdfast/interop";
import { linkReaderContract } from "@holdfast/link-reader";
import { pluginManagerContract } from "@holdfast/loader";
import { mediaGenerationContract } from "@holdfast/media-generation";
import { modelRegistryContract } from "@holdfast/model-registry";
import { pluginStateContract } from "@holdfast/plugin-state";
import { previewsContract } from "@holdfast/previews";
import type { Contract, HostConfig } from "@holdfast/registry-core";
import { sandboxContract } from "@holdfast/sandbox";
import { sessionWorkflowContract } from "@holdfast/session-workflow";
import { ttsContract } from "@holdfast/tts";
import { bundledPluginPaths } from "./bundled-plugins.js";
import { type GatewayConfig, readConfigFile } from "./config.js";
import { checkConfig, type CheckedConfig } from "./config-check.js";
import { configSchemasOf } from "./config-schema.js";
import { dataPaths } from "./data-dir.js";
import { hostModules } from "./host-modules.js";
import { canServe, type HostOptions } from "./options.js";
import { cacheOutOfReach, refuseWhatSandboxesReach, writablePluginVeto } from "./sandbox-reach.js";
import { withoutKeys } from "./secret-key.js";
import { STORAGE_SCHEMA } from "./storage.js";
import { refuseBadStoreUrl, STORE_SCHEMA } from "./store-config.js";
import { TELEMETRY_SCHEMA } from "./telemetry.js";

export interface HostContracts {
  gateway: ReturnType<typeof gatewayContract>;
  agentHooks: ReturnType<typeof agentHooksContract>;
  sessions: ReturnType<typeof sessionWorkflowContract>;
  agentRunner: ReturnType<typeof agentRunnerContract>;
  cliCommands: ReturnType<typeof cliCommandsContract>;
  plugins: ReturnType<typeof pluginManagerContract>;
  controlUi: ReturnType<typeof controlUiContract>;
  tts: ReturnType<typeof ttsContract>;
  mediaGeneration: ReturnType<typeof mediaGenerationContract>;
  sandbox: ReturnType<typeof sandboxContract>;
  instances: ReturnType<typeof instanceServicesContract>;
  files: ReturnType<typeof filePipelineContract>;
  previews: ReturnType<typeof previewsContract>;
  all: Contract[];
}

/** How the host reads plugins from disk. */
export const pluginLoading = { formats: [openclawFormat, picloomFormat], hostModules };

export function hostContracts(
  options: HostOptions,
  { auth, allowedHosts, allowedOrigins }: GatewayConfig = {},
  gatewayPort?: () => number | undefined,
  wholeConfig?: () => HostConfig,
  checkReady?: () => Promise<void>,
): HostContracts {
  const { root, forks, state: stateDir, workspace: workspaceDir } = dataPaths(options.dataDir);
  const baseDir = options.configFile ? dirname(resolve(options.configFile)) : resolve();
  const named = {
    gateway: gatewayContract({
      auth,
      allowedHosts,
      allowedOrigins,
      reservedPaths: options.reservedPaths,
      socketPath: options.socketPath,
      stateDir,
      workspaceDir,
      version: options.version,
      startReady: false,
      checkReady,
    }),
    agentHooks: agentHooksContract({ workspaceDir, gatewayPort }),
    sessions: sessionWorkflowContract({ workspaceDir }),
    agentRunner: agentRunnerContract({ workspaceDir, fetch: options.modelFetch }),
    cliCommands: cliCommandsContract({ workspaceDir, reserved: options.reservedCommands }),
    plugins: pluginManagerContract({
      ...pluginLoading,
      baseDir,
      paths: options.pluginPaths?.map((path) => resolve(path)),
      installedPaths: [dataPaths(root).plugins],
      bundledPaths: options.bundledPaths ?? bundledPluginPaths(),
      cacheDir: cacheOutOfReach(options),
      workspacePaths: [join(workspaceDir, "plugins")],
      sealStoredSecrets: canServe(options) && options.ownership !== "owned",
      veto: writablePluginVeto(workspaceDir),
    }),
    tts: ttsContract(),
    mediaGeneration: mediaGenerationContract({ workspaceDir }),
    sandbox: sandboxContract({
      workspaceDir,
      stateDir,
      baseDir,
      env: options.variables && withoutKeys(options.variables),
      privateDirs: options.configFile ? [root, baseDir] : [root],
    }),
    instances: instanceServicesContract({ config: wholeConfig }),
    files: filePipelineContract({
      dataDir: root,
      privatePaths: privatePathsOf(options),
      serveRoutes: false,
    }),
    previews: previewsContract({
      forksDir: forks,
      env: options.variables,
      baseDir,
      config: wholeConfig,
      serveRoutes: false,
    }),
    controlUi: controlUiContract({ baseDir, socketPath: options.socketPath }),
  };
  const unnamed = [
    controlUiDescriptorsContract(),
    linkReaderContract(),
    boardWidgetsContract(),
    modelRegistryContract(),
    pluginStateContract(),
    interopContract({ stateDir }),
    flatApiContract(),
    ...(options.contracts ?? []),
  ];
  return { ...named, all: [...Object.values(named), ...unnamed] };
}

/** Checks the config against what each contract says of its keys. */
export async function readValidConfig(options: HostOptions): Promise<CheckedConfig> {
  const { configFile } = options;
  const config = configFile ? await readConfigFile(configFile) : (options.config ?? {});
  const schemas = {
    ...configSchemasOf(hostContracts(options).all),
    storage: STORAGE_SCHEMA,
    store: STORE_SCHEMA,
    telemetry: TELEMETRY_SCHEMA,
  };
  const source = configFile ?? "The config";
  const checked = await checkConfig(config, schemas, source, options.variables ?? {});
  refuseBadStoreUrl(checked.config, source);
  refuseWhatSandboxesReach(options, checked.config);
  return checked;
}

function privatePathsOf({ dataDir, configFile }: HostOptions): string[] {
  const { root, ...inside } = dataPaths(dataDir);
  return [...Object.values(inside), join(root, "running"), ...(configFile ? [configFile] : [])];
}
