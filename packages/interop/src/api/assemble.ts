import type { AgentHooksApi } from "@holdfast/agent-hooks/plugin";
import { type CoreApi, isPlainObject, type PluginScope } from "@holdfast/registry-core";
import { MATCHED_VERSION } from "../openclaw-format.js";
import { onAgentEventFor } from "./agent-events.js";
import { registerHookFor } from "./internal-hooks.js";
import { childLogger } from "./logging.js";
import { unsupportedRegistrars } from "./members.js";
import { commandRunnerFor, type Inject, systemEventsFor } from "./system.js";

type Members = Record<string, unknown>;

type MergedApi = CoreApi &
  Partial<Pick<AgentHooksApi, "on" | "agent">> & {
    session?: { workflow?: { enqueueNextTurnInjection?: Inject } };
  };

/** One that rests on a contract that the host lacks stays undefined. */
export function openclawMembers(api: MergedApi, scope: PluginScope, stateDir?: string): object {
  const { on } = api;
  const events = api.agent?.events;
  const inject = api.session?.workflow?.enqueueNextTurnInjection;
  const members: Members = {
    registerHook: on && registerHookFor(api, on, scope),
    runtime: {
      version: MATCHED_VERSION,
      config: { loadConfig: api.runtime.config.current },
      state: stateDir === undefined ? undefined : { resolveStateDir: () => stateDir },
      events: events && { onAgentEvent: onAgentEventFor(events) },
      system: {
        runCommandWithTimeout: commandRunnerFor(scope),
        ...(inject && { enqueueSystemEvent: systemEventsFor(scope, inject) }),
      },
      logging: {
        getChildLogger: (bindings?: Members) => childLogger(scope.logger, bindings),
        shouldLogVerbose: () => false,
      },
    },
  };
  for (const name of unsupportedRegistrars) {
    members[name] = scope.registrar(name, () => reportUnsupported(scope, name));
  }
  return { ...lackedBy(api as unknown as Members, members), ...(on && { on: withOldNames(on) }) };
}

/** An embedder's contract may have a real member of the same name, which must stay. */
function lackedBy(existing: Members, members: Members): Members {
  const lacked: Members = {};
  for (const [name, member] of Object.entries(members)) {
    const present = existing[name];
    if (isPlainObject(present) && isPlainObject(member)) lacked[name] = lackedBy(present, member);
    else if (present === undefined && member !== undefined) lacked[name] = member;
  }
  return lacked;
}

function reportUnsupported(scope: PluginScope, name: string): void {
  const lacking = name === "registerChannel" ? "chat channels" : "model providers from plugins";
  scope.warn({
    code: "UNSUPPORTED_REGISTRATION",
    message: `This host has no ${lacking}, so nothing was registered.`,
    remedy: "Use the plugin for its other features, or disable it.",
    degrades: true,
  });
}

/** `before_agent_start` has the event and the prompt fields of the hook that replaced it. */
function withOldNames(on: AgentHooksApi["on"]): (name: string, ...rest: never[]) => void {
  return (name, ...[handler, options]) => {
    const current = name === "before_agent_start" ? "before_prompt_build" : name;
    on(current as never, handler as never, options);
  };
}
