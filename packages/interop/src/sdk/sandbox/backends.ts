import type { Importer } from "@holdfast/loader";
import { HoldfastError } from "@holdfast/registry-core";
import type { SandboxApi, SandboxBackendLookups } from "@holdfast/sandbox/plugin";

type Register = SandboxApi["registerSandboxBackend"];
export type BackendFunctions = SandboxBackendLookups & { registerSandboxBackend: Register };

/**
 * OpenClaw's functions take no `api`. These use that of the generation that imported them, or
 * refuse if there is none: a dependency is shared by every plugin and host in the process.
 */
export function backendFunctionsFor(importer: Importer | undefined): BackendFunctions {
  function lookup<Name extends keyof SandboxBackendLookups>(name: Name): BackendFunctions[Name] {
    const find = (id: string): unknown => apiOf(importer, name).runtime.sandbox[name](id);
    return find as BackendFunctions[Name];
  }

  const register: Register = (id, registration) =>
    apiOf(importer, "registerSandboxBackend").registerSandboxBackend(id, registration);

  return {
    registerSandboxBackend: (id, registration) =>
      importer && !importer.api
        ? atRegister(importer, () => register(id, registration))
        : register(id, registration),
    getSandboxBackendFactory: lookup("getSandboxBackendFactory"),
    getSandboxBackendManager: lookup("getSandboxBackendManager"),
    getSandboxBackendWorkdirResolver: lookup("getSandboxBackendWorkdirResolver"),
    requireSandboxBackendFactory: lookup("requireSandboxBackendFactory"),
  };
}

/** Puts off a registration that a module makes at its top level. Gives its disposer. */
function atRegister(importer: Importer, register: () => () => void): () => void {
  let isWanted = true;
  let dispose: (() => void) | undefined;
  importer.beforeRegister(() => {
    if (isWanted) dispose = register();
  });
  return () => {
    isWanted = false;
    dispose?.();
  };
}

function apiOf(importer: Importer | undefined, name: string): SandboxApi {
  if (!importer) {
    throw new HoldfastError("CALLER_UNKNOWN", `${name} cannot tell which plugin calls it.`, {
      remedy: "Import it in the plugin's own files, and hand it to the dependency that needs it.",
    });
  }
  if (!importer.api) {
    throw new HoldfastError("CALLER_UNKNOWN", `${name} was called before the plugin has a host.`, {
      remedy: "Call it in register(), or later.",
    });
  }
  if ("registerSandboxBackend" in importer.api) return importer.api as SandboxApi;
  throw new HoldfastError("CONTRACT_MISSING", `${name} needs a host that has sandboxes.`, {
    remedy: "Add sandboxContract() to the host's contracts.",
  });
}
