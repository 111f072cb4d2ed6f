import {
  type Call,
  type Entry,
  HoldfastError,
  isThenable,
  messageOf,
  type Problem,
  type Registry,
  valueAt,
} from "@holdfast/registry-core";
import type { Environment } from "../environment.js";
import { toolKey } from "../matcher.js";
import type { ToolScope } from "./call-types.js";
import { toolProblem, toolSlot, type ToolSource } from "./registration.js";
import { sandboxPolicyPort } from "./sandbox-port.js";
import type { Tool, ToolFactoryContext } from "./types.js";

export type SourceEntry = Entry<ToolSource>;

/** A registration's tools for one call or listing. */
export interface Offer {
  readonly tools: readonly Tool[];
  /** Why a factory gave less than it may have meant to. */
  readonly problem?: Problem | undefined;
}

/** The registrations that may offer a tool, in the order in which they are asked. */
export function sourcesOf(registry: Registry, key: string): SourceEntry[] {
  const { entries } = registry.view(toolSlot);
  const naming = entries.filter((entry) => names(registry, entry, key));
  return naming.length > 0 ? naming : entries.filter(({ value }) => !value.keys);
}

/** Whether a name is this entry's to answer for, by its own word or by its plugin's manifest. */
export function names(registry: Registry, entry: SourceEntry, key: string): boolean {
  if (!entry.value.unnamed) return entry.key === key;
  if (isReservation(entry)) return false;
  const holder = registry.lookup(toolSlot, key);
  return holder?.generation === entry.generation && isReservation(holder);
}

export function isReservation({ key, value }: SourceEntry): boolean {
  return value.unnamed && key !== undefined;
}

/** Runs a factory, so it needs a hold. What is wrong with its tools becomes a diagnostic. */
export function offerOf(env: Environment, entry: SourceEntry, scope: ToolScope, call: Call): Offer {
  const { made, keys } = entry.value;
  if (typeof made !== "function") return { tools: [made] };

  const tools: Tool[] = [];
  let problem: Problem | undefined;
  const report = (found: Problem): void => {
    problem ??= found;
    entry.generation.report({ ...found, level: "error", registrar: "registerTool" });
  };
  try {
    const result = made(factoryContext(env, scope, call));
    if (isThenable(result)) {
      call.hold.track(result);
      throw new TypeError("It returned a promise, but must be synchronous.");
    }
    for (const tool of [result ?? []].flat()) {
      const flaw = toolProblem(tool) ?? undeclared(tool, keys);
      if (flaw) report(flaw);
      else tools.push(tool);
    }
  } catch (error) {
    report({ code: "TOOL_FACTORY_FAILED", message: `A tool factory failed: ${messageOf(error)}` });
  }
  return { tools, problem };
}

export function isOptional({ value, generation }: SourceEntry, tool: Tool): boolean {
  return value.optional || generation.plugin.manifest?.toolMetadata?.[tool.name]?.optional === true;
}

export function isAvailable(
  registry: Registry,
  entry: SourceEntry,
  tool: Tool,
  scope: ToolScope,
): boolean {
  if (scope.includeOptional || !isOptional(entry, tool)) return true;
  const allowed = valueAt(registry.config, "tools.allow");
  const keys = [toolKey(tool.name), toolKey(entry.pluginId)];
  return Array.isArray(allowed) && allowed.some((name) => keys.includes(toolKey(String(name))));
}

export function isAllowedInRun({ toolsAllow }: ToolScope, key: string): boolean {
  return toolsAllow?.some((name) => toolKey(name) === key) ?? true;
}

function undeclared(tool: Tool, keys: ToolSource["keys"]): Problem | undefined {
  if (!keys || keys.has(toolKey(tool.name))) return undefined;
  return {
    code: "NOT_DECLARED",
    message: `A factory made the tool "${tool.name}", which was not declared for it.`,
    remedy: "Add it to contracts.tools, and to the factory's names if it has any.",
  };
}

function factoryContext(
  { registry, workspaceDir }: Environment,
  scope: ToolScope,
  call: Call,
): ToolFactoryContext {
  const { requester, sessionKey, agentId } = scope;
  const channel = requester?.channel ?? scope.channelId;
  return {
    config: registry.config,
    runtimeConfig: registry.config,
    getRuntimeConfig: () => registry.config,
    workspaceDir,
    agentId,
    sessionKey,
    sessionId: scope.sessionId,
    sandboxed: registry.findPort(sandboxPolicyPort)?.isSandboxed({ sessionKey, agentId }) ?? false,
    messageChannel: channel,
    deliveryContext: channel ? { channel, accountId: requester?.accountId } : undefined,
    agentAccountId: requester?.accountId,
    requesterSenderId: requester?.senderId,
    senderIsOwner: requester?.senderIsOwner,
    assertInvocationCurrent() {
      call.throwIfAborted();
      if (call.hold.standing !== "none") return;
      throw new HoldfastError("INVOCATION_ENDED", "The call that this tool was made for is over.");
    },
  };
}
