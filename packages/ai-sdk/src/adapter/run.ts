import { randomUUID } from "node:crypto";
import {
  type AgentContext,
  type AgentHooks,
  agentHooksPort,
  type ToolInfo,
  type ToolResult,
  type ToolScope,
} from "@holdfast/agent-hooks";
import { deferred, HoldfastError, messageOf, type Registry } from "@holdfast/registry-core";
import type { ModelMessage as TranscriptMessage } from "@holdfast/session-workflow";
import type { FinishReason, TextStreamPart, ToolSet } from "ai";
import { Observers } from "./observers.js";
import { type Emit, Step, type ToolCall } from "./step.js";
import { textBlocks } from "./transcript.js";
import type { RunScope } from "./types.js";
import type { Usage } from "./usage.js";

export interface RunListener {
  onText?(delta: string): void;
  onAnswered?(finishReason: FinishReason): void;
  /** A tool call waits for it, and fails if it rejects. */
  beforeTool?(): Promise<void> | undefined;
  /** Hears each step that called tools, even one cut short. The next step waits; it must not reject. */
  onToolStep?(messages: TranscriptMessage[]): Promise<void>;
  /** Hears the run's first failure, and gives what to report in its place. */
  onFailure?(error: unknown): unknown;
}

export interface Ending {
  status: "ok" | "aborted" | "error";
  usage: Usage | undefined;
}

/** One run as plugins see it: its hooks, tool calls and events. It keeps no hold. */
export class AgentRun {
  /** A tool's result has asked for the run to end. */
  terminated = false;
  readonly observers: Observers;
  readonly #registry: Registry;
  readonly #hooks: AgentHooks;
  readonly #scope: RunScope;
  readonly #context: AgentContext & { runId: string };
  readonly #signal: AbortSignal | undefined;
  readonly #listener: RunListener;
  readonly #startedAt: number;
  readonly #ended = deferred<Ending>();
  #step: Step;
  #failure: string | undefined;
  #aborted = false;
  #closing = false;

  constructor(
    registry: Registry,
    scope: RunScope,
    signal: AbortSignal | undefined,
    listener: RunListener = {},
  ) {
    const { requester: _requester, injections: _injections, ...context } = scope;
    this.#registry = registry;
    this.#hooks = registry.port(agentHooksPort);
    this.#scope = scope;
    this.#context = { ...context, runId: scope.runId ?? randomUUID() };
    this.#signal = signal;
    this.#listener = listener;
    this.#startedAt = registry.clock.now();
    this.#step = new Step(this.#emit);
    this.observers = new Observers(registry, this.#hooks, this.#context);
  }

  /** Resolves after the closing event. */
  get ended(): Promise<Ending> {
    return this.#ended.promise;
  }

  get runningTool(): string | undefined {
    return this.#step.runningTool;
  }

  start(): void {
    this.#emit("lifecycle", { phase: "start", startedAt: this.#startedAt });
  }

  preparePrompt(prompt: string, messages: unknown[]): ReturnType<AgentHooks["preparePrompt"]> {
    const { injections } = this.#scope;
    const context = this.#context;
    return this.#hooks.preparePrompt({
      prompt,
      messages,
      injections,
      heartbeatName: context.trigger === "heartbeat" ? context.jobId : undefined,
      context,
      signal: this.#signal,
    });
  }

  listTools(): Promise<ToolInfo[]> {
    return this.#hooks.listTools(this.#toolScope(this.#signal));
  }

  /** Throws what the model is to be told of a call that was blocked or failed. */
  async invokeTool(
    name: string,
    call: ToolCall,
    signal: AbortSignal | undefined,
  ): Promise<ToolResult> {
    const { id, args } = call;
    const step = this.#step;
    step.startCall(call);
    await this.#listener.beforeTool?.();
    const outcome = await this.#hooks.invokeTool({
      ...this.#toolScope(signal),
      name,
      args,
      toolCallId: id,
      onUpdate: (partial) => step.updateCall(id, partial),
    });
    const { traceId } = outcome;
    if (!outcome.ok) {
      const { code, message, pluginId } = outcome.error;
      step.failCall(id, message, traceId);
      throw new HoldfastError("TOOL_FAILED", message, { pluginId, details: { code, traceId } });
    }
    step.endCall(id, { result: outcome.output, isError: false, traceId });
    if (outcome.output.terminate) this.terminated = true;
    return outcome.output;
  }

  async observe(part: TextStreamPart<ToolSet>): Promise<void> {
    const step = this.#step;
    switch (part.type) {
      case "text-delta":
        step.addText(part.text);
        return this.#listener.onText?.(part.text);
      case "tool-call":
        return step.startCall({ id: part.toolCallId, name: part.toolName, args: part.input });
      case "tool-result": {
        if (part.preliminary) return;
        const result = { content: textBlocks(part.output) };
        return step.endCall(part.toolCallId, { result, isError: false });
      }
      case "tool-error":
        return step.failCall(part.toolCallId, this.#redacted(part.error));
      case "finish-step":
        this.observers.addUsage(part.usage);
        this.#listener.onAnswered?.(part.finishReason);
        return this.#finishStep();
      case "error":
        return this.fail(part.error);
      case "abort":
        this.#aborted = true;
    }
  }

  /** Only the first failure counts, and none that follows from an abort. */
  fail(error: unknown): void {
    if (this.#failure !== undefined) return;
    if (this.#signal?.aborted) this.#aborted = true;
    else this.#failure = this.#redacted(this.#listener.onFailure?.(error) ?? error);
  }

  warn(message: string): void {
    this.#registry.logger.warn(message);
  }

  async close(): Promise<Ending> {
    if (this.#closing) return this.ended;
    this.#closing = true;
    await this.#finishStep();
    // Before the closing event, which erases the run context that observers may read.
    const error = this.#failure;
    await this.observers.announceEnd(error ?? (this.#aborted ? "The run was aborted." : undefined));

    const { usage } = this.observers;
    const times = { startedAt: this.#startedAt, endedAt: this.#registry.clock.now() };
    if (error === undefined) {
      this.#emit("lifecycle", { phase: "end", aborted: this.#aborted, ...times });
      this.#ended.resolve({ status: this.#aborted ? "aborted" : "ok", usage });
    } else {
      this.#emit("lifecycle", { phase: "error", error, ...times });
      this.#ended.resolve({ status: "error", usage });
    }
    return this.ended;
  }

  async #finishStep(): Promise<void> {
    const step = this.#step;
    this.#step = new Step(this.#emit);
    const messages = step.finish();
    this.observers.addStep(messages, step.text);
    if (step.hasCalls) await this.#listener.onToolStep?.(messages);
  }

  readonly #emit: Emit = (stream, data) => {
    const { runId, sessionKey, sessionId, agentId } = this.#context;
    this.#hooks.emitEvent({ runId, stream, data, sessionKey, sessionId, agentId });
  };

  #toolScope(signal: AbortSignal | undefined): ToolScope {
    const { runId, agentId, sessionKey, sessionId, channel, channelId = channel } = this.#context;
    const { requester } = this.#scope;
    return { runId, agentId, sessionKey, sessionId, channelId, requester, signal };
  }

  #redacted(error: unknown): string {
    return this.#registry.secrets.redact(messageOf(error));
  }
}
