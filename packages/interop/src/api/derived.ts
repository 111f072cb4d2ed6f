import type { AgentHooksApi } from "@holdfast/agent-hooks/plugin";
import type { CoreApi, PluginScope } from "@holdfast/registry-core";
import { registerHookFor } from "./internal-hooks.js";
import { type Inject, systemEventsFor } from "./system.js";

type MergedApi = CoreApi &
  Partial<Pick<AgentHooksApi, "on">> & {
    session?: { workflow?: { enqueueNextTurnInjection?: Inject } };
  };

/** The members that rest on another contract. On a host without it, they stay undefined. */
export function derivedMembers(api: MergedApi, scope: PluginScope): object {
  const { on } = api;
  const inject = api.session?.workflow?.enqueueNextTurnInjection;
  return {
    ...(on && { on: withOldNames(on), registerHook: registerHookFor(api, on, scope) }),
    ...(inject && { runtime: { system: { enqueueSystemEvent: systemEventsFor(scope, inject) } } }),
  };
}

/** `before_agent_start` has the event and the prompt fields of the hook that replaced it. */
function withOldNames(on: AgentHooksApi["on"]): (name: string, ...rest: never[]) => void {
  return (name, ...[handler, options]) => {
    const current = name === "before_agent_start" ? "before_prompt_build" : name;
    on(current as never, handler as never, options);
  };
}
