import { createHash } from "node:crypto";
import type { ReservedSandboxBackend } from "../../types/backend.js";
import type { BuiltInContext } from "../../types/service.js";
import { Container, draftName, LABELS } from "./container.js";
import { Engine, type EngineName } from "./engine.js";
import { containerHandle } from "./handle.js";
import { checkContainerPrefix } from "./refusals.js";

/** One container for each scope, through the engine's own command. */
export function containerBackend(
  name: EngineName,
  context: BuiltInContext,
): ReservedSandboxBackend {
  const engine = new Engine(name, context.env);

  return {
    onOneMachine: true,
    reserveRuntimeId({ scopeKey, cfg }) {
      checkContainerPrefix(cfg.docker);
      const readable = scopeKey.replaceAll(/[^a-z0-9]+/gi, "-").slice(0, 24);
      // Two deployments on one engine must not share, or remove, each other's containers.
      const hash = createHash("sha256").update(`${context.deploymentId}:${scopeKey}`).digest("hex");
      return `${cfg.docker.containerPrefix}${readable}-${hash.slice(0, 12)}`;
    },
    resolveWorkdir: ({ cfg }) => cfg.docker.workdir,
    factory: async (params) => containerHandle(await Container.open(engine, params)),

    manager: {
      async describeRuntime({ entry, config, agentId }) {
        const state = await engine.inspect(entry.containerName);
        // The label has the image as it was written. Podman reports it under a longer name.
        const image = state?.labels[LABELS.image] ?? entry.image;
        return {
          running: state?.running ?? false,
          actualConfigLabel: image,
          configLabelMatch: image === context.configOf(config, agentId).docker.image,
        };
      },
      async removeRuntime({ entry }) {
        await engine.remove(draftName(entry.containerName));
        await engine.remove(entry.containerName);
      },
    },
  };
}
