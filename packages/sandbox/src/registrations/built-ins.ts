import { randomBytes } from "node:crypto";
import type { Store } from "@holdfast/registry-core";
import { runtimeRootOf } from "../remote-shell/paths.js";
import type {
  PlainSandboxBackend,
  ReservedSandboxBackend,
  SandboxBackendManager,
  SandboxBackendWorkdirResolver,
} from "../types/backend.js";
import type { BuiltInContext } from "../types/service.js";

export type Backend = PlainSandboxBackend | ReservedSandboxBackend;

const DEPLOYMENT_KEY = "sandbox/deployment";

interface Definition {
  create(context: BuiltInContext): Promise<Backend>;
  /** The backend's own, repeated for lookups, which cannot wait for its code to load. */
  resolveWorkdir: SandboxBackendWorkdirResolver;
}

const container = (engine: "docker" | "podman"): Definition => ({
  create: async (context) =>
    (await import("../backends/docker/index.js")).containerBackend(engine, context),
  resolveWorkdir: ({ cfg }) => cfg.docker.workdir,
});

const DEFINITIONS: Readonly<Record<string, Definition>> = {
  local: {
    create: async (context) => (await import("../backends/local/index.js")).localBackend(context),
    resolveWorkdir: () => "/workspace",
  },
  ssh: {
    create: async (context) => (await import("../backends/ssh/index.js")).sshBackend(context),
    resolveWorkdir: ({ cfg, scopeKey }) =>
      `${runtimeRootOf(cfg.ssh.workspaceRoot, scopeKey)}/workspace`,
  },
  docker: container("docker"),
  podman: container("podman"),
};

export interface BuiltIn {
  readonly load: () => Promise<Backend>;
  /** For lookups, which cannot wait for the load. */
  readonly standIn: PlainSandboxBackend;
}

export function builtIns(
  store: Store,
  context: Omit<BuiltInContext, "deploymentId">,
): Map<string, BuiltIn> {
  const withId = async (): Promise<BuiltInContext> => ({
    ...context,
    deploymentId: await deploymentIdOf(store),
  });
  return new Map(Object.entries(DEFINITIONS).map(([id, it]) => [id, lazily(it, withId)]));
}

function lazily(definition: Definition, context: () => Promise<BuiltInContext>): BuiltIn {
  let loading: Promise<Backend> | undefined;
  const create = async (): Promise<Backend> => definition.create(await context());
  const load = (): Promise<Backend> =>
    (loading ??= create().catch((error: unknown) => {
      loading = undefined;
      throw error;
    }));
  const manager = async (): Promise<SandboxBackendManager> =>
    (await load()).manager as SandboxBackendManager;

  return {
    load,
    standIn: {
      resolveWorkdir: definition.resolveWorkdir,
      async factory(params) {
        const backend = await load();
        if (!backend.reserveRuntimeId) return backend.factory(params);
        // A plugin that wraps it may have no reservation to pass on.
        const runtimeId = backend.reserveRuntimeId(params);
        return backend.factory({ runtimeId, assertRuntimeCurrent() {}, ...params });
      },
      manager: {
        describeRuntime: async (params) => (await manager()).describeRuntime(params),
        removeRuntime: async (params) => (await manager()).removeRuntime(params),
      },
    },
  };
}

async function deploymentIdOf(store: Store): Promise<string> {
  for (;;) {
    const stored = await store.get(DEPLOYMENT_KEY);
    if (stored) return stored.value as string;
    await store.commit(
      [{ key: DEPLOYMENT_KEY, version: null }],
      [{ type: "put", key: DEPLOYMENT_KEY, value: randomBytes(6).toString("hex") }],
    );
  }
}
