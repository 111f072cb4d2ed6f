import { agentHooksContract } from "@holdfast/agent-hooks";
import { pluginAt } from "@holdfast/loader";
import { tempDir } from "../../../test-support/files.js";
import { testRegistry } from "../../../test-support/registry.js";
import { interopContract, interopModules, openclawFormat } from "../src/index.js";

export interface Packaging {
  /** The `openclaw` key of package.json. */
  openclaw?: object;
  manifest?: object;
  config?: Record<string, unknown>;
}

/** A plugin packaged for OpenClaw, with the id `demo`, and a registry that has not loaded it. */
export async function openclawPlugin(files: Record<string, string>, packaging: Packaging = {}) {
  const { openclaw = { extensions: ["./index.ts"] }, manifest, config } = packaging;
  const dir = tempDir({
    "openclaw.plugin.json": JSON.stringify({ id: "demo", configSchema: {}, ...manifest }),
    "package.json": JSON.stringify({ type: "module", openclaw }),
    ...files,
  });
  const logged: string[] = [];
  const hooks = agentHooksContract();
  const registry = testRegistry({
    contracts: [hooks, interopContract()],
    log: (level, message) => {
      if (level === "info") logged.push(message);
    },
  });
  const settings = { hooks: { allowConversationAccess: true } };
  const options = { formats: [openclawFormat], hostModules: interopModules, config, settings };
  const source = await pluginAt(dir, options);
  return {
    dir,
    registry,
    source,
    logged,
    tools: registry.get(hooks),
    load: () => registry.load(source),
  };
}

export function says(text: string): string {
  return `export default (api) => api.logger.info(${JSON.stringify(text)});`;
}
