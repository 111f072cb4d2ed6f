import { defineSlot, HoldfastError, type PluginScope } from "@holdfast/registry-core";
import type { SandboxApi } from "../plugin.js";
import type { SandboxBackendRegistration } from "../types/backend.js";
import type { Backend } from "./built-ins.js";
import { backendIdOf, type BackendTable } from "./table.js";

/** Only shows a backend among its plugin's registrations. */
const listed = defineSlot<string>("sandbox backend", { keys: "plugin", replaceOwn: true });

export function backendRegistrar(
  scope: PluginScope,
  table: BackendTable,
  isRegistering: () => boolean,
): SandboxApi["registerSandboxBackend"] {
  const { generation } = scope;
  const list = scope.registrar("registerSandboxBackend", (id: string) => scope.add(listed, id, id));
  let hasBackends = false;

  return scope.method((givenId, registration) => {
    const id = backendIdOf(givenId);
    const dispose = table.add(id, backendOf(id, registration, scope.plugin.id), generation);
    if (!hasBackends) scope.defer("sandbox backends", () => table.forget(generation));
    hasBackends = true;
    if (isRegistering()) list(id);
    return dispose;
  });
}

function backendOf(id: string, given: SandboxBackendRegistration, pluginId: string): Backend {
  const backend = typeof given === "function" ? { factory: given } : given;
  const { factory, manager, reserveRuntimeId, resolveWorkdir }: Partial<Backend> = backend ?? {};
  const members = {
    factory,
    ...(reserveRuntimeId !== undefined && { reserveRuntimeId }),
    ...(resolveWorkdir !== undefined && { resolveWorkdir }),
    ...(manager && {
      "manager.describeRuntime": Reflect.get(manager, "describeRuntime"),
      "manager.removeRuntime": Reflect.get(manager, "removeRuntime"),
    }),
  };
  const [field] = Object.entries(members).find(([, it]) => typeof it !== "function") ?? [];
  if (field === undefined) return backend;
  const problem = `The ${field} of the sandbox backend "${id}" must be a function.`;
  throw new HoldfastError("INVALID_REGISTRATION", problem, { pluginId, field });
}
