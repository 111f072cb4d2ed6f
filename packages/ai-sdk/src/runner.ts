import { agentHooksPort } from "@holdfast/agent-hooks";
import {
  type Contract,
  defineContract,
  definePort,
  isHoldfastError,
  messageOf,
  provide,
  type Registry,
} from "@holdfast/registry-core";
import type { VisionModels } from "@holdfast/media-generation";
import type { AgentRunner, AgentTurn, TurnOutcome } from "@holdfast/session-workflow";
import { CONFIG_SCHEMA } from "./runner/config-schema.js";
import { concealProviderKeys } from "./runner/keys.js";
import { readSettings } from "./runner/settings.js";

export { concealProviderKeys };

const agentRunnerPort = definePort<AgentRunner>("agent-runner");
const visionModelsPort = definePort<VisionModels>("vision-models");

export interface AgentRunnerOptions {
  /** Hooks find it in their context. */
  workspaceDir?: string | undefined;
  /** Sends the requests to models, in place of the global `fetch`. */
  fetch?: typeof fetch | undefined;
}

/** Runs sessions' turns on the OpenAI-compatible endpoint that the config names. */
export function agentRunnerContract(
  options: AgentRunnerOptions = {},
): Contract<object, AgentRunner> {
  return defineContract<object, AgentRunner>({
    name: "agent-runner",
    needs: [agentHooksPort],
    provides: [agentRunnerPort, visionModelsPort],
    configSchema: CONFIG_SCHEMA,
    setup(registry) {
      concealProviderKeys(registry.config, registry.secrets);
      const runner: AgentRunner = {
        whyUnavailable: () => whyUnavailable(registry),
        run: (turn) => run(registry, turn, options),
      };
      const vision: VisionModels = {
        open: async (request) =>
          (await import("./runner/vision.js")).openVision(registry, request, options.fetch),
      };
      return {
        service: runner,
        ports: [provide(agentRunnerPort, runner), provide(visionModelsPort, vision)],
      };
    },
  });
}

function whyUnavailable(registry: Registry): string | undefined {
  try {
    readSettings(registry);
    return undefined;
  } catch (error) {
    return registry.secrets.redact(messageOf(error));
  }
}

async function run(
  registry: Registry,
  turn: AgentTurn,
  { workspaceDir, fetch }: AgentRunnerOptions,
): Promise<TurnOutcome> {
  try {
    const settings = readSettings(registry);
    // A host that never asks a model does not pay for loading the SDK.
    const { runTurn } = await import("./runner/turn.js");
    return await runTurn(registry, turn, settings, workspaceDir, fetch);
  } catch (error) {
    const code = isHoldfastError(error) ? error.code : "RUN_FAILED";
    const message = registry.secrets.redact(messageOf(error));
    return { status: "error", text: "", error: { code, message } };
  }
}
