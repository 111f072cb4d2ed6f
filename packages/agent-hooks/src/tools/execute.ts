import { copyJson, isHoldfastError, messageOf } from "@holdfast/registry-core";
import type { Environment, TracedCall } from "../environment.js";
import { notifyAll } from "../hooks/runner.js";
import type { AfterToolCallEvent } from "../hooks/types.js";
import { type CallFacts, HandlerContext } from "./context.js";
import { ToolFailure } from "./failure.js";
import { applyMiddleware, THIS_RUNTIME } from "./middleware.js";
import { asToolResult, redactResult, textOf } from "./output.js";
import type { ToolPlan } from "./plan.js";
import { textResult } from "./results.js";
import type { SourceEntry } from "./sources.js";
import type { Tool, ToolParams, ToolResult } from "./types.js";

export interface Execution extends TracedCall {
  readonly plan: ToolPlan;
  readonly source: SourceEntry;
  readonly tool: Tool;
  readonly context: CallFacts & { toolCallId: string };
  /** The caller's. */
  readonly signal: AbortSignal | undefined;
  readonly onUpdate: ((partial: ToolResult) => void) | undefined;
}

export interface Executed {
  readonly output: ToolResult;
  /** A middleware failed, and `output` is a notice. */
  readonly withheld: boolean;
}

/** Runs the tool and its middleware, and starts the `after_tool_call` hooks. */
export async function execute(
  env: Environment,
  execution: Execution,
  params: ToolParams,
): Promise<Executed> {
  const { call, trace, plan, source, context } = execution;
  const { toolName, toolCallId, agentId, sessionId, sessionKey, runId } = context;
  const { secrets } = env.registry;
  call.throwIfAborted();

  const step = trace.begin("tool", source.generation, toolName);
  let output: ToolResult;
  let isError = false;
  let retryable = false;
  try {
    const onUpdate = updatesOf(env, execution);
    const returned = await execution.tool.execute(
      toolCallId,
      copyJson(params),
      signalFor(execution),
      onUpdate,
    );
    output = redactResult(asToolResult(returned), secrets);
    trace.end(step, "ran");
  } catch (error) {
    isError = true;
    retryable = isHoldfastError(error) && error.retryable;
    output = textResult(secrets.redact(messageOf(error)));
    // The message is output too, which middleware may want to change before anyone reads it.
    trace.end(step, "failed", plan.middleware.length > 0 ? undefined : messageOf(error));
  }

  let withheld = false;
  if (plan.middleware.length > 0) {
    // Even if the caller has left: the tool has run, and its observers must hear of that.
    const { result, failed } = await applyMiddleware(
      trace,
      plan.middleware,
      { toolCallId, toolName, args: params, result: output, isError, cwd: env.workspaceDir },
      { runtime: THIS_RUNTIME, agentId, sessionId, sessionKey, runId },
    );
    output = redactResult(result, secrets);
    withheld = failed;
  }

  if (plan.after.length > 0) {
    const { durationMs } = step.record;
    const ending = isError ? { error: textOf(output) } : { result: output };
    const event: AfterToolCallEvent = {
      toolName,
      params,
      runId,
      toolCallId,
      durationMs,
      ...ending,
    };
    // Observers keep the hold, but the caller does not wait for them.
    const ownContext = (): HandlerContext => new HandlerContext(context, call);
    call.hold.track(notifyAll(execution, plan.after, event, ownContext));
  }
  if (isError) throw new ToolFailure("internal_error", textOf(output), source.pluginId, retryable);
  return { output, withheld };
}

/**
 * A tool gets a signal of the call's own, so that a listener it forgets goes with the call. That
 * is slow to make, so one that names no parameter for it gets a signal that exists already.
 */
function signalFor({ call, tool, source, signal }: Execution): AbortSignal {
  // A wrapper that takes `...args` has a length of 0.
  const declared = tool.execute.length;
  if (declared === 0 || declared > 2) return call.signal;
  return signal ?? (source.value.idleSignal ??= new AbortController().signal);
}

function updatesOf(
  { registry }: Environment,
  { plan, onUpdate }: Execution,
): Execution["onUpdate"] {
  if (!onUpdate || plan.middleware.length > 0) return undefined;
  return (partial) => onUpdate(redactResult(asToolResult(partial), registry.secrets));
}
