import type { RecordedInjection, TranscriptMessage } from "../chat-types.js";
import type { Environment } from "../environment.js";
import { takeInjections } from "../plugins/injections.js";
import { chatHooksPort } from "../ports.js";
import { agentRunnerPort, type QueuedInjection } from "../runner-port.js";
import { touch } from "../sessions/rows.js";
import { appendMessage, type NewMessage } from "../sessions/transcript.js";
import { KEYS, type RunInput, type RunRecord } from "../storage/records.js";
import { INTERRUPTED, readRun, writeEnd } from "./ending.js";
import { isLeaseHeld, writeLease } from "./lease.js";

const NO_RUNNER =
  "This host has no agent runner, so it answers only commands. To reach a model, give the " +
  'registry the port "agent-runner", which @holdfast/ai-sdk provides.';

/** A run that this process has started. */
export interface Claim {
  run: RunRecord;
  input: RunInput;
  sessionId: string;
  message: TranscriptMessage;
  /** Set if the run went straight to the model. */
  injections: QueuedInjection[] | undefined;
}

/** Ends the session's running run as interrupted, if its host is gone. */
export function recoverRun(env: Environment, key: string): Promise<void> {
  return env.sessions.change(key, async (draft) => {
    const runId = draft.session?.running;
    if (runId === undefined || (await isLeaseHeld(env, key))) return;
    draft.delete(KEYS.lease(key));
    await writeEnd(env, draft, await readRun(env, runId), INTERRUPTED);
    touch(env, draft, "run-end");
  });
}

/** Starts the session's next run. `busy`: a host that may still be alive is running one. */
export async function claimNext(env: Environment, key: string): Promise<Claim | "idle" | "busy"> {
  await recoverRun(env, key);
  return env.sessions.changeOnce(key, async (draft) => {
    const { session } = draft;
    if (session?.running !== undefined) return "busy";
    const runId = session?.queue[0];
    if (!session || runId === undefined) return "idle";
    // A run that a reset ended may still be winding down in another host.
    if (await isLeaseHeld(env, key)) return "busy";
    session.queue.shift();

    const { input, ...queued } = (await readRun(env, runId)) as RunRecord & { input: RunInput };
    const forModel = !mayBeCommand(env, input) && whyNoModel(env) === undefined;
    const injections = forModel ? await takeInjections(env, draft, session) : undefined;
    const message = appendMessage(
      env,
      draft,
      userMessage(runId, input, injections),
      queued.announce,
    );
    const run: RunRecord = {
      ...queued,
      status: "running",
      startedAt: draft.now,
      messageSeq: message.seq,
    };
    session.running = runId;
    draft.put(KEYS.run(runId), run);
    await writeLease(env, draft, runId);
    touch(env, draft, "run-start");
    return { run, input, sessionId: session.sessionId, message, injections };
  });
}

/** Without `injections` the model has not been given the message, and never sees it. */
export function userMessage(
  runId: string,
  { message: text, images, trigger }: RunInput,
  injections: QueuedInjection[] | undefined,
): NewMessage {
  return {
    role: "user",
    content: [...(text === "" ? [] : [{ type: "text" as const, text }]), ...images],
    runId,
    trigger,
    injections: injections?.map(recordOf) ?? [],
    ...(injections ? {} : { hiddenFromModel: true }),
  };
}

/** A scheduled turn has no sender whose authority a command could run with. */
export function mayBeCommand({ registry }: Environment, { trigger, message }: RunInput): boolean {
  if (trigger !== "user" || !message.trimStart().startsWith("/")) return false;
  return registry.findPort(chatHooksPort) !== undefined;
}

export function whyNoModel({ registry }: Environment): string | undefined {
  const runner = registry.findPort(agentRunnerPort);
  return runner ? runner.whyUnavailable() : NO_RUNNER;
}

function recordOf({ id, pluginId, text, placement }: QueuedInjection): RecordedInjection {
  return { id, pluginId, text, placement };
}
