import type { Importer } from "@holdfast/loader";
import { HoldfastError } from "@holdfast/registry-core";
import type { RunCommandWithTimeout } from "../api/system.js";

interface Runtime {
  state?: { resolveStateDir?: () => string };
  system?: { runCommandWithTimeout?: RunCommandWithTimeout };
}

/** The free forms of members of `api.runtime`, which use the importing generation's. */
export interface RuntimeFunctions {
  resolveStateDir: () => string;
  runCommandWithTimeout: RunCommandWithTimeout;
}

export function runtimeFunctionsFor(importer: Importer | undefined): RuntimeFunctions {
  function member<T>(name: string, pick: (runtime: Runtime) => T | undefined): T {
    const api = importer?.api as { runtime: Runtime } | undefined;
    if (!api) {
      throw new HoldfastError("CALLER_UNKNOWN", `${name} cannot tell which host it is for.`, {
        remedy: "Call it from the plugin's own files, in register() or later.",
      });
    }
    const found = pick(api.runtime);
    if (found) return found;
    throw new HoldfastError("CONTRACT_MISSING", `This host has no ${name}.`, {
      remedy: "Add interopContract({ stateDir }) to the host's contracts.",
    });
  }

  return {
    resolveStateDir: () => member("resolveStateDir", ({ state }) => state?.resolveStateDir)(),
    runCommandWithTimeout: (argv, options) =>
      member("runCommandWithTimeout", ({ system }) => system?.runCommandWithTimeout)(argv, options),
  };
}
