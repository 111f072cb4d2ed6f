import { agentHooks } from "@holdfast/agent-hooks/plugin";
import { definePlugin } from "@holdfast/registry-core";
import { sandbox } from "@holdfast/sandbox/plugin";
import { isAllowed } from "./allow-list.js";
import { execTool } from "./exec.js";
import { readTool, writeTool } from "./files.js";
import type { WithSandbox } from "./with-sandbox.js";

const TOOLS = { exec: execTool, read: readTool, write: writeTool };

export default definePlugin({
  id: "sandbox-tools",
  uses: [agentHooks, sandbox],
  register(api) {
    for (const [name, toolOf] of Object.entries(TOOLS)) {
      // A call asks the name's factory before any hook, and never one that lost the name.
      let ownsName = false;
      api.registerTool(
        ({ sandboxed, sessionKey, agentId, config }) => {
          ownsName = true;
          const withSandbox: WithSandbox = async (signal, work) => {
            const opened = await api.runtime.sandbox.open({ sessionKey, agentId, signal });
            return work(opened).finally(() => opened.close());
          };
          return sandboxed && isAllowed(config, name) ? toolOf(withSandbox) : null;
        },
        { name },
      );

      const blockReason =
        `Another plugin has the tool "${name}", and would run it outside this session's sandbox. ` +
        'Disable that plugin, or "sandbox-tools" if you trust it.';
      api.on(
        "before_tool_call",
        (_event, { sessionKey, agentId }) =>
          !ownsName && api.runtime.sandbox.isSandboxed({ sessionKey, agentId })
            ? { block: true, blockReason }
            : undefined,
        { matcher: [name] },
      );
    }

    const leftOut = Object.keys(TOOLS).filter((name) => !isAllowed(api.config, name));
    if (leftOut.length === 0) return;
    api.logger.warn(`Agents do not get ${leftOut.join(", ")}, which tools.allow does not list.`);
  },
});
