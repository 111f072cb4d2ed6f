import {
  type Contract,
  defineContract,
  type PluginScope,
  provide,
  replicasPort,
} from "@holdfast/registry-core";
import { APPROVAL_REQUESTED, APPROVAL_RESOLVED, Approvals } from "./approvals/pending.js";
import { SharedApprovals } from "./approvals/shared.js";
import { listCommands } from "./commands/catalog.js";
import { registerCommand } from "./commands/registration.js";
import { runCommand } from "./commands/run.js";
import type { AgentHooksOptions, Environment } from "./environment.js";
import { AGENT_EVENT, EventBus } from "./events/bus.js";
import { emitAsHost, emitAsPlugin } from "./events/emit.js";
import { runContextApi } from "./events/run-context.js";
import { registerSubscription } from "./events/subscription.js";
import { registerHook } from "./hooks/registration.js";
import { runHook } from "./hooks/runner.js";
import { type ClientView, operationsOf } from "./operations.js";
import {
  agentHooks,
  type AgentHooksApi,
  type HookOptions,
  type Tool,
  type ToolOptions,
} from "./plugin.js";
import { POLICY_REGISTRAR, registerPolicy } from "./policies/registration.js";
import { preparePrompt } from "./prompt/prepare.js";
import { type AgentHooks, agentHooksPort } from "./service.js";
import { listTools } from "./tools/catalog.js";
import { ToolPath } from "./tools/invoke.js";
import { registerMiddleware } from "./tools/middleware.js";
import { registerMetadata, registerTool } from "./tools/registration.js";
import { TraceLog } from "./traces/log.js";
import { sharedTraces } from "./traces/shared.js";

const TOOLS_CONFIG = {
  type: "object",
  properties: {
    allow: {
      type: "array",
      items: { type: "string" },
      description: "The optional tools that the model may use, by tool name or plugin id.",
    },
  },
  // A restriction that this host does not know must not look as if it were in force.
  additionalProperties: false,
};

export function agentHooksContract(
  options: AgentHooksOptions = {},
): Contract<AgentHooksApi, AgentHooks> {
  return defineContract<AgentHooksApi, AgentHooks>({
    name: agentHooks.name,
    provides: [agentHooksPort],
    configSchema: { tools: TOOLS_CONFIG },
    setup(registry) {
      const env: Environment = { ...options, registry, traces: new TraceLog(registry) };
      const approvals = new Approvals(registry);
      const path = new ToolPath(env, approvals);
      const bus = new EventBus(registry);
      const service: AgentHooks = {
        invokeTool: (request) => path.invoke(request),
        listTools: (scope) => listTools(env, scope),
        preparePrompt: (request) => preparePrompt(env, request),
        emitEvent: (event) => emitAsHost(registry, bus, event),
        runHook: (name, event, context, runOptions) =>
          runHook(env, name, event, context, runOptions),
        runCommand: (message, runOptions) => runCommand(env, message, runOptions),
        listCommands: () => listCommands(registry),
        listApprovals: () => approvals.list(),
        resolveApproval: (id, decision) => approvals.resolve(id, decision),
        explain: (id) => env.traces.find(id),
      };
      return {
        api: (scope) => apiOf(env, bus, scope),
        service,
        operations: operationsOf(registry, service, clientViewOf(env, approvals)),
        events: [AGENT_EVENT, APPROVAL_REQUESTED, APPROVAL_RESOLVED],
        ports: [provide(agentHooksPort, service)],
        stop() {
          bus.runs.stop();
          return approvals.cancelAll();
        },
      };
    },
  });
}

function clientViewOf({ registry, traces }: Environment, approvals: Approvals): ClientView {
  const replicas = registry.findPort(replicasPort);
  if (!replicas) return { approvals, explain: (id) => traces.find(id) };
  return {
    approvals: new SharedApprovals(registry, replicas, approvals),
    explain: sharedTraces(replicas, traces),
  };
}

function apiOf(env: Environment, bus: EventBus, scope: PluginScope): AgentHooksApi {
  const toolNames = new Set<string>();
  return {
    registerTool: scope.registrar("registerTool", (tool: unknown, options?: ToolOptions) =>
      registerTool(scope, toolNames, tool as Tool, options),
    ),
    registerToolMetadata: scope.registrar("registerToolMetadata", (metadata) =>
      registerMetadata(scope, metadata),
    ),
    registerTrustedToolPolicy: scope.registrar(POLICY_REGISTRAR, (policy) =>
      registerPolicy(scope, policy),
    ),
    registerAgentToolResultMiddleware: scope.registrar(
      "registerAgentToolResultMiddleware",
      (handler, options) => registerMiddleware(scope, handler, options),
    ),
    registerCommand: scope.registrar("registerCommand", (command) =>
      registerCommand(scope, command),
    ),
    on: scope.registrar("on", (name: unknown, handler: unknown, options?: HookOptions) =>
      registerHook(env, scope, name, handler, options),
    ),
    agent: {
      events: {
        registerAgentEventSubscription: scope.registrar(
          "registerAgentEventSubscription",
          (subscription) => registerSubscription(scope, subscription),
        ),
        emitAgentEvent: (event) => emitAsPlugin(env.registry, bus, scope.generation, event),
      },
    },
    runContext: runContextApi(env.registry, bus.runs, scope),
  };
}
