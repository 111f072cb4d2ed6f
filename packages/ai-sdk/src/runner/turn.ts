import { HoldfastError, messageOf, type Registry } from "@holdfast/registry-core";
import type {
  AgentTurn,
  ModelMessage as TranscriptMessage,
  TurnOutcome,
} from "@holdfast/session-workflow";
import { AgentRun } from "../adapter/run.js";
import { streamRun } from "../adapter/stream.js";
import { textBlocks } from "../adapter/transcript.js";
import type { RunScope } from "../adapter/types.js";
import { cutOff, explain, stepLimit, timedOut } from "./errors.js";
import { fromTranscript, userMessage } from "./history.js";
import { modelOf } from "./model.js";
import type { Settings } from "./settings.js";

const MAX_RETRIES = 2;
const CUT_SHORT = new Set(["length", "content-filter"]);

export async function runTurn(
  registry: Registry,
  turn: AgentTurn,
  settings: Settings,
  workspaceDir: string | undefined,
  send?: typeof fetch,
): Promise<TurnOutcome> {
  const model = modelOf(settings, send);
  const prompt = userMessage([...textBlocks(turn.prompt), ...turn.images]);
  const messages = [...fromTranscript(turn.history), prompt];
  const stop = new AbortController();
  let text = "";
  let toolSteps = 0;
  let error: TurnOutcome["error"];

  const run: AgentRun = new AgentRun(registry, scopeOf(turn, settings, workspaceDir), stop.signal, {
    onText(delta) {
      text += delta;
      turn.onText(delta);
    },
    onAnswered(finishReason) {
      if (CUT_SHORT.has(finishReason)) run.fail(cutOff(settings, finishReason));
    },
    beforeTool: () => turn.beforeTool?.(),
    async onToolStep(step) {
      if (++toolSteps >= settings.maxSteps && !run.terminated) run.fail(stepLimit(settings));
      // The last step's text is the turn's reply, which the session records by itself.
      const isLast = run.terminated || stop.signal.aborted;
      if (!isLast) text = "";
      try {
        await turn.onStep(isLast ? step.map(withoutReply) : step);
      } catch (cause) {
        run.fail(notRecorded(cause));
      }
    },
    onFailure(thrown) {
      const failure = explain(thrown, settings, registry.secrets);
      error = { code: failure.code, message: registry.secrets.redact(failure.message) };
      // The SDK would go on after an error in the stream, and run the tools of a damaged answer.
      stop.abort();
      return failure;
    },
  });

  const abort = (): void => stop.abort();
  if (turn.signal.aborted) abort();
  turn.signal.addEventListener("abort", abort);
  const cancelDeadline = registry.clock.after(settings.timeoutSeconds * 1000, () =>
    run.fail(timedOut(settings, run.runningTool)),
  );

  await streamRun(run, {
    model,
    system: settings.systemPrompt,
    messages,
    maxRetries: MAX_RETRIES,
    abortSignal: stop.signal,
    stopWhen: () => stop.signal.aborted,
    onError: reportedByTheRun,
  }).catch(reportedByTheRun);

  const { status, usage } = await run.ended;
  cancelDeadline();
  turn.signal.removeEventListener("abort", abort);
  return { status, text, ...(status === "error" && { error }), ...(usage && { usage }) };
}

function reportedByTheRun(): void {}

function scopeOf(turn: AgentTurn, settings: Settings, workspaceDir: string | undefined): RunScope {
  const { runId, jobId, agentId, sessionKey, sessionId, trigger, injections } = turn;
  const { channel, senderId, senderIsOwner } = turn;
  return {
    runId,
    jobId,
    agentId,
    sessionKey,
    sessionId,
    workspaceDir,
    modelProviderId: settings.provider.id,
    modelId: settings.modelId,
    channel,
    senderId,
    trigger,
    injections,
    requester: { channel, senderId, senderIsOwner },
  };
}

function withoutReply(message: TranscriptMessage): TranscriptMessage {
  if (message.role !== "assistant") return message;
  return { ...message, content: message.content.filter(({ type }) => type !== "text") };
}

function notRecorded(cause: unknown): HoldfastError {
  return new HoldfastError("RUN_FAILED", `A step could not be recorded: ${messageOf(cause)}`, {
    cause,
  });
}
