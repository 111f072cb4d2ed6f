import type { MaybePromise } from "@holdfast/registry-core";
import { outlastOutage } from "@holdfast/registry-core/store-retry";
import type { MessageFacts } from "../chat-types.js";
import { CHANNEL, type Environment } from "../environment.js";
import { agentOf } from "../keys.js";
import { takeInjections } from "../plugins/injections.js";
import { chatHooksPort, type CommandOutcome } from "../ports.js";
import { agentRunnerPort, type QueuedInjection } from "../runner-port.js";
import { ACCEPTED_WORK } from "../sessions/hooks.js";
import { appendMessage, type NewMessage, putMessage } from "../sessions/transcript.js";
import type { Draft } from "../storage/draft.js";
import type { SessionRecord } from "../storage/records.js";
import { type Claim, mayBeCommand, userMessage, whyNoModel } from "./claim.js";
import type { Outcome } from "./ending.js";
import { modelHistory } from "./model-history.js";

export interface RunControl {
  readonly claim: Claim;
  readonly signal: AbortSignal;
  /** Changes the session if the run is still its running one, and otherwise aborts `signal`. */
  write(edit: (draft: Draft, session: SessionRecord) => MaybePromise<void>): Promise<void>;
  /** Renews a lease that has run out, or aborts `signal` if the run was ended meanwhile. */
  confirm(): Promise<void>;
}

/** Answers a run's message: by a command, by the model, or with why there is no model. */
export async function answer(env: Environment, control: RunControl): Promise<Outcome> {
  const { run, input, injections } = control.claim;
  if (injections) return askModel(env, control, injections);

  const command = mayBeCommand(env, input) ? await runCommand(env, control) : undefined;
  if (command) {
    const reply = await commandReply(env, control, command);
    if (!command.continueAgent) return { status: "ok", reply };
    if (reply) await control.write((draft) => void appendMessage(env, draft, reply, run.announce));
  }

  const howTo = whyNoModel(env);
  if (howTo === undefined) return askModel(env, control, await handToModel(env, control));
  const reply = await replyOf(env, control, howTo, { hiddenFromModel: true });
  if (input.trigger === "user") return { status: "ok", reply };
  // Nobody may be reading, so the schedule's history must show that the turn did nothing.
  return { status: "error", reply, error: { code: "MODEL_UNAVAILABLE", message: howTo } };
}

async function runCommand(
  { registry }: Environment,
  { claim: { run, input, sessionId }, signal }: RunControl,
): Promise<CommandOutcome | undefined> {
  const message = {
    commandBody: input.message,
    channel: CHANNEL,
    isAuthorizedSender: true,
    senderId: input.senderId,
    senderIsOwner: input.senderIsOwner,
    gatewayClientScopes: input.scopes,
    agentId: agentOf(run.sessionKey),
    sessionKey: run.sessionKey,
    sessionId,
  };
  return registry.port(chatHooksPort).runCommand(message, { signal });
}

async function commandReply(
  env: Environment,
  control: RunControl,
  { reply, suppressReply }: CommandOutcome,
): Promise<NewMessage | undefined> {
  if (suppressReply) return undefined;
  const urls = new Set([...(reply.mediaUrl ? [reply.mediaUrl] : []), ...(reply.mediaUrls ?? [])]);
  const media = urls.size > 0 ? { mediaUrls: [...urls] } : {};
  return replyOf(env, control, reply.text ?? "", { hiddenFromModel: true, ...media });
}

/** Takes the injections only now, so that the model also gets those that a command queued. */
async function handToModel(env: Environment, control: RunControl): Promise<QueuedInjection[]> {
  const { run, input, message } = control.claim;
  const { seq, timestamp } = message;
  let injections: QueuedInjection[] = [];
  control.signal.throwIfAborted();
  await control.write(async (draft, session) => {
    injections = await takeInjections(env, draft, session);
    const shown = userMessage(run.runId, input, injections);
    putMessage(env, draft, { ...shown, seq, timestamp });
  });
  return injections;
}

async function askModel(
  env: Environment,
  control: RunControl,
  injections: QueuedInjection[],
): Promise<Outcome> {
  const { run, input, sessionId, message } = control.claim;
  const { runId, sessionKey } = run;
  const history = await outlastOutage({ ...env.patience, signal: control.signal }, () =>
    modelHistory(env.store, run.revision, message.seq),
  );
  control.signal.throwIfAborted();

  const { status, text, error, usage } = await env.registry.port(agentRunnerPort).run({
    runId,
    sessionKey,
    sessionId,
    agentId: agentOf(sessionKey),
    trigger: input.trigger,
    jobId: input.jobId,
    channel: CHANNEL,
    senderId: input.senderId,
    senderIsOwner: input.senderIsOwner,
    prompt: input.message,
    images: input.images,
    history,
    injections,
    signal: control.signal,
    onText: (delta) => env.chat.delta(runId, delta),
    beforeTool: () => control.confirm(),
    onStep(messages) {
      env.chat.endStep(runId);
      return control.write((draft) => {
        for (const step of messages) appendMessage(env, draft, { ...step, runId }, run.announce);
      });
    },
  });
  env.chat.endStep(runId);
  return { status, error, usage, reply: await replyOf(env, control, text, {}) };
}

/** The message to record and deliver, unless it is empty or `message_sending` cancels it. */
async function replyOf(
  env: Environment,
  { claim: { run } }: RunControl,
  content: string,
  facts: Pick<MessageFacts, "hiddenFromModel" | "mediaUrls">,
): Promise<NewMessage | undefined> {
  const { registry } = env;
  const { runId, sessionKey, announce } = run;
  if (content === "" && !facts.mediaUrls) return undefined;

  const hooks = announce ? registry.findPort(chatHooksPort) : undefined;
  const verdict = await hooks?.runHook(
    "message_sending",
    { to: sessionKey, content },
    { channelId: CHANNEL, conversationId: sessionKey, sessionKey, runId },
    { caller: registry.closing ? ACCEPTED_WORK : undefined },
  );
  if (verdict?.cancel) return undefined;
  const text = verdict?.content ?? content;
  return { role: "assistant", content: [{ type: "text", text }], runId, ...facts };
}
