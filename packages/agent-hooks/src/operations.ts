import {
  hasScope,
  HoldfastError,
  type MaybePromise,
  type Operation,
  type OperationContext,
  redactJson,
  type Registry,
} from "@holdfast/registry-core";
import { DECISIONS } from "./approvals/ask.js";
import type { ApprovalDesk } from "./approvals/shared.js";
import type { ApprovalDecision } from "./approvals/types.js";
import type { AgentHooks } from "./service.js";
import type { ToolInfo, ToolScope } from "./tools/call-types.js";
import type { Trace } from "./traces/types.js";

interface InvokeParams {
  name: string;
  args?: Record<string, unknown>;
  sessionKey?: string;
  agentId?: string;
  confirm?: boolean;
  idempotencyKey?: string;
}

const NAME = { type: "string", minLength: 1, maxLength: 512 };

/** What clients see of approvals and traces, which with replicas is more than this host's own. */
export interface ClientView {
  readonly approvals: ApprovalDesk;
  readonly explain: (id?: string) => MaybePromise<Trace[]>;
}

export function operationsOf(
  registry: Registry,
  service: AgentHooks,
  { approvals, explain }: ClientView,
): Operation[] {
  return [
    {
      name: "tools.invoke",
      description: "Calls a tool through its policies, hooks, approval and middleware.",
      scope: "operator.write",
      params: paramsOf(
        {
          name: NAME,
          args: { type: "object" },
          sessionKey: NAME,
          agentId: NAME,
          confirm: {
            type: "boolean",
            description: "Wait for an approval if one is needed. It grants none.",
          },
          idempotencyKey: { ...NAME, description: "Reaches the tool as its toolCallId." },
        },
        ["name"],
      ),
      handler: (params: InvokeParams, context) => invoke(service, params, context),
    },
    {
      name: "tools.catalog",
      description: "Lists the tools by plugin, with their metadata.",
      scope: "operator.read",
      params: paramsOf({ agentId: NAME, includePlugins: { type: "boolean" } }),
      async handler(params: { agentId?: string; includePlugins?: boolean }, context) {
        const { agentId = "main", includePlugins = true } = params;
        const tools = includePlugins
          ? await service.listTools({ ...scopeOf(context), agentId })
          : [];
        return { agentId, profiles: [], groups: groupsOf(registry, tools) };
      },
    },
    {
      name: "tools.effective",
      description: "Lists the tools that a model may use, in the shape of tools.catalog.",
      scope: "operator.read",
      params: paramsOf({ agentId: NAME, sessionKey: NAME }),
      async handler(params: { agentId?: string; sessionKey?: string }, context) {
        const { agentId = "main", sessionKey } = params;
        const scope = { ...scopeOf(context), agentId, sessionKey, includeOptional: false };
        return { agentId, groups: groupsOf(registry, await service.listTools(scope)) };
      },
    },
    {
      name: "commands.list",
      description: "Lists the chat commands that plugins have registered.",
      scope: "operator.read",
      params: paramsOf({ agentId: NAME }),
      handler: () => ({ commands: service.listCommands() }),
    },
    {
      name: "runs.explain",
      description: "Shows what each policy and hook did in one call or run, or in the latest ones.",
      scope: "operator.read",
      params: paramsOf({ id: NAME }),
      async handler({ id }: { id?: string }) {
        const traces = await explain(id);
        if (id === undefined || traces.length > 0) return { traces };
        throw new HoldfastError("INVALID_REQUEST", `There is no trace "${id}".`, {
          field: "id",
          remedy: "Only recent ones are kept; leave the id out to list them.",
        });
      },
    },
    {
      name: "plugin.approval.list",
      description: "Lists the tool calls that are waiting for approval.",
      scope: "operator.approvals",
      params: paramsOf({}),
      handler: () => approvals.list(),
    },
    {
      name: "plugin.approval.resolve",
      description: "Allows or denies a tool call that is waiting for approval.",
      scope: "operator.approvals",
      params: paramsOf({ id: NAME, decision: { enum: DECISIONS } }, ["id", "decision"]),
      async handler({ id, decision }: { id: string; decision: ApprovalDecision }) {
        await approvals.resolve(id, decision);
        return { ok: true };
      },
    },
  ];
}

function paramsOf(properties: object, required?: string[]): object {
  return { type: "object", properties, ...(required && { required }), additionalProperties: false };
}

function scopeOf({ scopes, signal, caller }: OperationContext): ToolScope {
  const requester = { senderIsOwner: hasScope(scopes, "operator.admin") };
  return { requester, signal, caller, includeOptional: true };
}

async function invoke(
  service: AgentHooks,
  params: InvokeParams,
  context: OperationContext,
): Promise<object> {
  const outcome = await service.invokeTool({
    ...scopeOf(context),
    name: params.name,
    args: params.args,
    sessionKey: params.sessionKey,
    agentId: params.agentId,
    toolCallId: params.idempotencyKey,
    waitForApproval: params.confirm === true,
  });
  const { toolName, traceId } = outcome;
  if (outcome.ok) return { ok: true, toolName, output: outcome.output, source: "plugin" };

  const { pluginId, ...failure } = outcome.error;
  const error = { ...failure, details: { traceId, pluginId } };
  if (error.code !== "requires_approval") return { ok: false, toolName, error };
  error.message += " (Repeat the call with confirm: true to ask an operator and wait.)";
  return { ok: false, toolName, requiresApproval: true, error };
}

function groupsOf(registry: Registry, tools: ToolInfo[]): object[] {
  const byPlugin = new Map<string, object[]>();
  for (const { name, label, description, parameters, pluginId, optional, metadata } of tools) {
    const rows = byPlugin.get(pluginId) ?? [];
    byPlugin.set(pluginId, rows);
    const row = {
      id: name,
      label: metadata?.displayName ?? label,
      description: metadata?.description ?? description,
      rawDescription: description,
      source: "plugin",
      pluginId,
      optional,
      risk: metadata?.risk,
      tags: metadata?.tags,
      defaultProfiles: [],
      parameters,
    };
    rows.push(redactJson(row, registry.secrets));
  }
  return [...byPlugin].map(([pluginId, rows]) => {
    const label = registry.generation(pluginId)?.plugin.name ?? pluginId;
    return { id: `plugin:${pluginId}`, label, source: "plugin", pluginId, tools: rows };
  });
}
