import type { AgentHooksApi, HookName } from "@holdfast/agent-hooks/plugin";
import { type CoreApi, isPlainObject, type PluginScope } from "@holdfast/registry-core";

type Fields = Record<string, unknown>;

/** What a handler given to `api.registerHook` receives. */
export interface InternalHookEvent {
  /** Such as `gateway` for `gateway:startup`. */
  type: string;
  action: string;
  sessionKey: string;
  context: Fields;
  timestamp: Date;
  /** Nothing reads what a handler adds. */
  messages: string[];
}

export type RegisterHook = (
  events: string | readonly string[],
  handler: (event: InternalHookEvent) => unknown,
  options?: { name?: string; description?: string; register?: boolean },
) => void;

/** How one of OpenClaw's internal events is made from one of our hooks. */
interface Source {
  hook: HookName;
  /** The event's context, or nothing if this call of the hook is not that event. */
  contextOf(event: Fields, context: Fields): Fields | undefined;
  /** The hook's result, from the context as the handler left it. */
  resultOf?(context: Fields): object;
}

const sessionEndedBy = (command: string): Source => ({
  hook: "session_end",
  contextOf({ reason, sessionId }, { agentId }) {
    if (reason !== command) return undefined;
    return { agentId, sessionEntry: { sessionId }, previousSessionEntry: { sessionId } };
  },
});

const SOURCES: Readonly<Record<string, Source>> = {
  "agent:bootstrap": {
    hook: "before_prompt_build",
    contextOf: (_, context) => ({ ...context, bootstrapFiles: [] }),
    resultOf: ({ bootstrapFiles }) => ({ appendSystemContext: textOfFiles(bootstrapFiles) }),
  },
  "command:new": sessionEndedBy("new"),
  "command:reset": sessionEndedBy("reset"),
  "gateway:shutdown": { hook: "gateway_stop", contextOf: (event) => event },
  "gateway:startup": {
    hook: "gateway_start",
    contextOf: (_, { workspaceDir }) => ({ workspaceDir }),
  },
  "message:received": {
    hook: "message_received",
    contextOf: (event, context) => ({ ...context, ...event }),
  },
};

export function registerHookFor(
  api: CoreApi,
  on: AgentHooksApi["on"],
  scope: PluginScope,
): RegisterHook {
  function subscribe(key: string, source: Source, handler: Parameters<RegisterHook>[1]): void {
    const [type = "", action = ""] = key.split(":");
    const run = async (event: Fields, hookContext: Fields): Promise<object | undefined> => {
      const own = source.contextOf(event, hookContext);
      if (!own) return undefined;
      const context = { ...own, cfg: api.runtime.config.current(), pluginConfig: api.pluginConfig };
      const sessionKey = (hookContext.sessionKey ?? key) as string;
      const fired = { type, action, sessionKey, context, timestamp: new Date(), messages: [] };
      await handler(fired);
      return source.resultOf?.(fired.context);
    };
    on(source.hook, run as never);
  }

  const register: RegisterHook = (events, handler, options) => {
    if (options?.register === false) return;
    if (typeof handler !== "function") {
      const message = "The hook's handler is not a function.";
      scope.refuse({ code: "INVALID_REGISTRATION", field: "handler", message });
      return;
    }
    for (const wanted of new Set([events].flat().map((name) => String(name).trim()))) {
      const matching = Object.entries(SOURCES).filter(
        ([key]) => key === wanted || key.startsWith(`${wanted}:`),
      );
      for (const [key, source] of matching) subscribe(key, source, handler);
      if (matching.length === 0) warnOfUnknown(scope, wanted);
    }
  };
  return scope.registrar("registerHook", register);
}

function warnOfUnknown(scope: PluginScope, name: string): void {
  scope.warn({
    code: "UNKNOWN_HOOK",
    message: `This host has no event "${name}", so its handler will never run.`,
    remedy: `Use one of ${Object.keys(SOURCES).join(", ")}, or a hook of api.on.`,
  });
}

function textOfFiles(files: unknown): string {
  return [files]
    .flat()
    .filter(isPlainObject)
    .flatMap(({ name, path, content, missing }) => {
      if (missing || typeof content !== "string" || content.trim() === "") return [];
      const title = name ?? path;
      return typeof title === "string" ? `## ${title}\n\n${content}` : content;
    })
    .join("\n\n");
}
