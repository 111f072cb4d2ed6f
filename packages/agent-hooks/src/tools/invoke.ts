import { type Call, copyJson, isThenable, messageOf } from "@holdfast/registry-core";
import type { Approvals } from "../approvals/pending.js";
import type { Environment } from "../environment.js";
import { toolKey } from "../matcher.js";
import { type Lockdown, watchPolicies } from "../policies/lockdown.js";
import { type SessionExtensions, sessionExtensionsPort } from "../policies/session-port.js";
import type { Recorder } from "../traces/recorder.js";
import { assertAllowed, carryOver, judgedBy, requestApproval, type Resolved } from "./approval.js";
import type { ArgumentCheck } from "./arguments.js";
import type { ToolError, ToolOutcome, ToolRequest } from "./call-types.js";
import { execute, type Executed, type Execution } from "./execute.js";
import { ToolFailure } from "./failure.js";
import { type ToolPlan, toolPlans } from "./plan.js";
import { reviewCall, type Verdict } from "./review.js";
import { isAllowedInRun, isAvailable, offerOf, type SourceEntry } from "./sources.js";
import type { Tool, ToolParams } from "./types.js";

/** One request, across the two or more admissions that an approval splits it into. */
interface Invocation {
  readonly request: ToolRequest;
  readonly key: string;
  readonly trace: Recorder;
  toolName: string;
  approved?: Resolved;
}

type Progress = Executed | { readonly approval: Promise<Resolved> };

/** The one path of a tool call: validate, policies, hooks, approval, execute, middleware. */
export class ToolPath {
  readonly #env: Environment;
  readonly #approvals: Approvals;
  readonly #planOf: (key: string) => ToolPlan;
  readonly #lockdown: () => Lockdown | undefined;
  readonly #sessions: () => SessionExtensions | undefined;

  constructor(env: Environment, approvals: Approvals) {
    this.#env = env;
    this.#approvals = approvals;
    this.#planOf = toolPlans(env.registry);
    this.#lockdown = watchPolicies(env.registry);
    this.#sessions = env.registry.derive(() => env.registry.findPort(sessionExtensionsPort));
  }

  async invoke(request: ToolRequest): Promise<ToolOutcome> {
    const toolName = request.name.trim();
    const trace = this.#env.traces.begin("tool", toolName, request);
    const invocation: Invocation = { request, key: toolKey(toolName), trace, toolName };
    trace.conceal(request.args);
    try {
      const { output, withheld } = await this.#run(invocation);
      if (withheld) trace.finish("failed", "A middleware failed, so the output was withheld.");
      else trace.finish("ok");
      return { ok: true, toolName: invocation.toolName, traceId: trace.id, output };
    } catch (failure) {
      if (!(failure instanceof ToolFailure)) {
        trace.abandon(failure);
        throw failure;
      }
      const { code, pluginId } = failure;
      const message = this.#env.registry.secrets.redact(failure.message);
      const blocked = code === "forbidden" || code === "requires_approval";
      trace.finish(blocked ? "blocked" : "failed", message);
      const error: ToolError = { code, message, pluginId };
      if (failure.retryable) error.retryable = true;
      return { ok: false, toolName: invocation.toolName, traceId: trace.id, error };
    }
  }

  /** An approved call is admitted anew, so it parks in a handover and finds services running. */
  async #run(invocation: Invocation): Promise<Executed> {
    const { signal, caller } = invocation.request;
    const options = { label: `tool ${invocation.toolName}`, signal, caller };
    for (;;) {
      const progress = await this.#env.registry.run(
        () => this.#planOf(invocation.key),
        options,
        (plan, call) => this.#advance(invocation, plan, call),
      );
      if ("output" in progress) return progress;
      invocation.approved = await progress.approval;
      // If the caller has left, the next admission says so, as for any cancelled call.
      if (!signal?.aborted) assertAllowed(invocation.approved);
    }
  }

  async #advance(invocation: Invocation, plan: ToolPlan, call: Call): Promise<Progress> {
    const env = this.#env;
    const { request, approved } = invocation;
    const lockdown = this.#lockdown();
    if (lockdown) throw new ToolFailure("forbidden", lockdown.message, lockdown.pluginId);
    if (!isAllowedInRun(request, invocation.key)) {
      const message = `The tool "${invocation.toolName}" is not in this run's toolsAllow.`;
      throw new ToolFailure("forbidden", message);
    }

    const execution = this.#prepare(invocation, plan, call);
    if (approved && judgedBy(approved, plan)) return execute(env, execution, approved.params);

    const verdict = await this.#judge(execution, request);
    const { params } = verdict;
    const ask = approved ? await carryOver(env, execution, approved, verdict) : verdict.ask;
    if (!ask) return await execute(env, execution, params);
    return { approval: requestApproval(env, this.#approvals, execution, request, { ask, params }) };
  }

  #prepare(invocation: Invocation, plan: ToolPlan, call: Call): Execution {
    const { request, trace } = invocation;
    const { source, tool } = this.#find(invocation, plan, call);
    invocation.toolName = tool.name.trim();
    const context = {
      toolName: invocation.toolName,
      toolCallId: request.toolCallId ?? trace.id,
      agentId: request.agentId,
      sessionKey: request.sessionKey,
      sessionId: request.sessionId,
      runId: request.runId,
      channelId: request.channelId,
      requester: request.requester,
    };
    const { signal, onUpdate } = request;
    return { call, trace, plan, source, tool, context, signal, onUpdate };
  }

  #find(
    { request, key, toolName }: Invocation,
    plan: ToolPlan,
    call: Call,
  ): { source: SourceEntry; tool: Tool } {
    let failure: ToolFailure | undefined;
    for (const source of plan.sources) {
      const { tools, problem } = offerOf(this.#env, source, request, call);
      const tool = tools.find(({ name }) => toolKey(name) === key);
      if (tool && isAvailable(this.#env.registry, source, tool, request)) return { source, tool };
      if (tool) {
        const message = `The tool "${toolName}" is optional. Add it or its plugin to tools.allow.`;
        throw new ToolFailure("not_found", message);
      }
      if (problem && source.value.keys) {
        failure ??= new ToolFailure("internal_error", problem.message, source.pluginId);
      }
    }
    throw failure ?? new ToolFailure("not_found", `There is no tool "${toolName}".`);
  }

  async #judge(
    execution: Execution,
    { args = {}, sessionKey, agentId }: ToolRequest,
  ): Promise<Verdict> {
    const { call, trace, plan, source, tool, context } = execution;
    const compiled = source.value.validators.checkFor(tool);
    const check = isThenable(compiled) ? await compiled : compiled;
    const params = validated(execution, check, args);
    for (const { kind, pluginId, name } of plan.unmatched) {
      trace.skip(kind, pluginId, name, "Its matcher does not name this tool.");
    }

    const sessions = plan.policies.length > 0 ? this.#sessions() : undefined;
    const readExtension =
      sessions && sessionKey !== undefined ? await sessions.load(sessionKey, agentId) : undefined;
    return await reviewCall({ call, trace, plan, context, check, readExtension }, params);
  }
}

function validated(
  { call, tool, trace }: Execution,
  check: ArgumentCheck,
  args: unknown,
): ToolParams {
  let params: unknown;
  let problem: string | undefined;
  try {
    params = copyJson(args);
    if (tool.prepareArguments) {
      params = copyJson(tool.prepareArguments(params));
      trace.conceal(params);
      if (isThenable(params)) {
        call.hold.track(params);
        throw new TypeError("the tool's prepareArguments returned a promise");
      }
    }
    problem = check(params);
  } catch (error) {
    problem = messageOf(error).replace(/\.$/, "");
  }
  if (problem === undefined) return params as ToolParams;
  throw new ToolFailure(
    "validation_error",
    `Invalid arguments for tool "${tool.name}": ${problem}.`,
  );
}
