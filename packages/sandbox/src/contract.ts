import { join, resolve } from "node:path";
import {
  type Contract,
  type ContractInstance,
  defineContract,
  definePort,
  type Generation,
  type HostConfig,
  type PluginScope,
  type Port,
  provide,
  type Registry,
  storePort,
} from "@holdfast/registry-core";
import { LocalDisk } from "@holdfast/registry-core/upkeep";
import { startBackground } from "./background.js";
import { concealSandboxKeys, modesOf, resolveSandboxConfig } from "./config.js";
import { CONFIG_SCHEMA } from "./config-schema.js";
import type { Environment, SandboxOptions } from "./environment.js";
import { hostClosing } from "./errors.js";
import { CHANGED_EVENT, sandboxOperations } from "./operations.js";
import { sandbox, type SandboxApi } from "./plugin.js";
import { builtIns } from "./registrations/built-ins.js";
import { backendRegistrar } from "./registrations/register.js";
import { BackendTable } from "./registrations/table.js";
import type { Sandboxes } from "./sandboxes.js";
import { isSandboxed } from "./sessions.js";
import type { SandboxConfig } from "./types/config.js";
import type {
  Sandbox,
  SandboxPolicyPort,
  SandboxRuntime,
  SandboxService,
} from "./types/service.js";

export const sandboxPolicyPort: Port<SandboxPolicyPort> = definePort("sandbox-policy");

export function sandboxContract(options: SandboxOptions): Contract<SandboxApi, SandboxService> {
  return defineContract<SandboxApi, SandboxService>({
    name: sandbox.name,
    needs: [storePort],
    provides: [sandboxPolicyPort],
    configSchema: CONFIG_SCHEMA,
    setup: (registry) => setUp(registry, options),
  });
}

function setUp(
  registry: Registry,
  options: SandboxOptions,
): ContractInstance<SandboxApi, SandboxService> {
  const store = registry.port(storePort);
  const stopping = new AbortController();
  const cleanups: (() => Promise<void>)[] = [];
  const paths = { workspaceRoot: join(options.stateDir, "sandboxes"), baseDir: options.baseDir };
  const configOf = (hostConfig: HostConfig, agentId: string | undefined): SandboxConfig =>
    resolveSandboxConfig(hostConfig, agentId, paths);
  const onClose = (cleanup: () => Promise<void>): void => void cleanups.push(cleanup);
  const privateDirs = [options.stateDir, ...(options.privateDirs ?? [])].map((dir) => resolve(dir));
  const context = { env: options.env ?? {}, privateDirs, configOf, onClose };
  const backends = new BackendTable(builtIns(store, context));

  const concealKeys = registry.derive(() => concealSandboxKeys(registry.config, registry.secrets));
  concealKeys();
  const env: Environment = {
    registry,
    store,
    disk: new LocalDisk(store, options.stateDir),
    options,
    backends,
    announced: new Map(),
    stopping: stopping.signal,
    configOf(agentId) {
      concealKeys();
      return configOf(registry.config, agentId);
    },
  };

  let loading: Promise<Sandboxes> | undefined;
  async function sandboxes(): Promise<Sandboxes> {
    stopping.signal.throwIfAborted();
    return (loading ??= import("./sandboxes.js").then((module) => new module.Sandboxes(env)));
  }

  const modes = registry.derive(() => modesOf(registry.config));
  let stopBackground: (() => Promise<void>) | undefined;
  const service: SandboxService = {
    ...backends.lookups(),
    isSandboxed: (session = {}) => isSandboxed(session, modes()),
    open: async (request = {}) => (await sandboxes()).open(request),
    list: async (call = {}) => (await sandboxes()).list(call),
    recreate: async (which, call = {}) => (await sandboxes()).recreate(which, call),
    prune: async (call = {}) => (await sandboxes()).prune(call),
    start() {
      // On an embedded store, the requests' own pruning reaches every runtime.
      if (registry.closing || !env.disk.hasOthers) return;
      stopBackground ??= startBackground(env, sandboxes);
    },
  };
  const registered = new WeakSet<Generation>();

  return {
    service,
    api: (scope) => ({
      registerSandboxBackend: backendRegistrar(
        scope,
        backends,
        () => !registered.has(scope.generation),
      ),
      runtime: { sandbox: runtimeOf(scope, service, backends) },
    }),
    afterRegister: ({ generation }) => void registered.add(generation),
    operations: sandboxOperations(service),
    events: [CHANGED_EVENT],
    ports: [provide(sandboxPolicyPort, policyOf(service))],
    async stop() {
      stopping.abort(hostClosing());
      const background = stopBackground?.();
      await (await loading)?.stop();
      await background;
      await Promise.all(cleanups.map((cleanup) => cleanup()));
    },
  };
}

function runtimeOf(
  scope: PluginScope,
  service: SandboxService,
  backends: BackendTable,
): SandboxRuntime {
  return {
    ...backends.lookups(scope.generation),
    isSandboxed: scope.method(service.isSandboxed),
    open: scope.method(async (request = {}) => {
      const opened = await service.open({ ...request, caller: request.caller ?? scope.generation });
      return closedWith(scope, opened);
    }),
  };
}

/** A sandbox that a plugin leaves open is closed with that plugin. */
async function closedWith(scope: PluginScope, opened: Sandbox): Promise<Sandbox> {
  if (scope.generation.state === "disposed") await opened.close();
  const forget = scope.defer("an open sandbox", () => opened.close());
  const close = (): Promise<void> => opened.close().finally(forget);
  return { ...opened, close, [Symbol.asyncDispose]: close };
}

function policyOf(service: SandboxService): SandboxPolicyPort {
  return {
    isSandboxed: service.isSandboxed,
    async readFile({ sessionKey, agentId }, params) {
      await using opened = await service.open({ sessionKey, agentId, signal: params.signal });
      return await opened.fs.readFile(params);
    },
  };
}
