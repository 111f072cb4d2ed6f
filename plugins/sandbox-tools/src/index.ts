import { agentHooks } from "@holdfast/agent-hooks/plugin";
import { definePlugin } from "@holdfast/registry-core";
import { sandbox } from "@holdfast/sandbox/plugin";
import { execTool } from "./exec.js";
import { readTool, writeTool } from "./files.js";
import type { WithSandbox } from "./with-sandbox.js";

const TOOLS = { exec: execTool, read: readTool, write: writeTool };

export default definePlugin({
  id: "sandbox-tools",
  uses: [agentHooks, sandbox],
  register(api) {
    // One by one, so that another plugin's tool of one of these names displaces only that one.
    for (const [name, toolOf] of Object.entries(TOOLS)) {
      api.registerTool(
        ({ sandboxed, sessionKey, agentId }) => {
          const withSandbox: WithSandbox = async (signal, work) => {
            const opened = await api.runtime.sandbox.open({ sessionKey, agentId, signal });
            return work(opened).finally(() => opened.close());
          };
          return sandboxed ? toolOf(withSandbox) : null;
        },
        { name },
      );
    }
  },
});
