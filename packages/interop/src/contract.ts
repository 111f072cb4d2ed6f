import {
  type Contract,
  defineContract,
  defineSlot,
  type PluginScope,
  type Registry,
  type Slot,
} from "@holdfast/registry-core";
import { openclawMembers } from "./api/assemble.js";
import { claimConfig } from "./config-owners.js";
import { unappliedDockerSettingsIn } from "./docker-defaults.js";

export type ContextEngineFactory = (...args: never[]) => unknown;

export interface InteropApi {
  /** Records the engine under its id. This host runs none. */
  readonly registerContextEngine: (id: string, factory: ContextEngineFactory) => void;
}

export interface InteropOptions {
  /** What `api.runtime.state.resolveStateDir()` gives. Without it, that member is undefined. */
  stateDir?: string | undefined;
}

/** Keyed by the engine's id. */
export const contextEngineSlot: Slot<ContextEngineFactory> = defineSlot("context engine");

/** The members of OpenClaw's `api` that belong to no contract of ours. */
export function interopContract(options: InteropOptions = {}): Contract<InteropApi, undefined> {
  return defineContract<InteropApi>({
    name: "interop",
    setup(registry) {
      warnOfDockerSettings(registry);
      return {
        service: undefined,
        api: (scope) => ({
          runtime: { config: { current: claimConfig(registry) } },
          registerContextEngine: scope.registrar("registerContextEngine", (id, factory) =>
            registerContextEngine(scope, id, factory),
          ),
        }),
        extendApi: (api, scope) => openclawMembers(api, scope, options.stateDir) as InteropApi,
      };
    },
  });
}

/** Not a refusal, since `holdfast sandbox exec --backend docker` does apply them. */
function warnOfDockerSettings(registry: Registry): void {
  const fields = unappliedDockerSettingsIn(registry.config);
  if (fields.length === 0) return;
  registry.report({
    level: "warn",
    code: "CONFIG_IGNORED",
    field: fields[0],
    message: `The default sandbox backend is "local", which goes without ${fields.join(", ")}.`,
    remedy: 'Set sandbox.backend to "docker" to apply them, or to "local" to do without.',
  });
}

function registerContextEngine(scope: PluginScope, given: unknown, factory: unknown): void {
  const id = typeof given === "string" ? given.trim() : "";
  if (id === "" || typeof factory !== "function") {
    const field = id === "" ? "id" : "factory";
    scope.refuse({
      code: "INVALID_REGISTRATION",
      field,
      message: `The context engine's ${field} is not valid.`,
      remedy: "Pass an id and a function.",
    });
    return;
  }
  if (!scope.add(contextEngineSlot, factory as ContextEngineFactory, id)) return;
  scope.warn({
    code: "CONTEXT_ENGINE_NOT_RUN",
    message: `The context engine "${id}" is recorded, but this host runs no context engines.`,
    remedy: "Use a before_prompt_build hook to change what the model is given.",
  });
}
