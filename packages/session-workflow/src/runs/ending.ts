import type { RunEnd, RunError, TranscriptMessage, Usage } from "../chat-types.js";
import type { Environment } from "../environment.js";
import { LIMITS } from "../limits.js";
import { appendMessage, type NewMessage } from "../sessions/transcript.js";
import type { Draft } from "../storage/draft.js";
import { read } from "../storage/reading.js";
import { KEYS, type RunRecord, type SessionRecord } from "../storage/records.js";

export interface Outcome {
  status: RunEnd;
  reply?: NewMessage | undefined;
  error?: RunError | undefined;
  usage?: Usage | undefined;
}

export const INTERRUPTED: Outcome = {
  status: "interrupted",
  error: {
    code: "RUN_INTERRUPTED",
    message: "The host stopped during this run. Send a message to go on.",
  },
};

const EVENT_STATES = { ok: "final", error: "error", aborted: "aborted", interrupted: "error" };

export function hasEnded({ status }: RunRecord): boolean {
  return status !== "queued" && status !== "running";
}

/** For a run that its session lists as queued or running, whose record therefore exists. */
export async function readRun({ store }: Environment, runId: string): Promise<RunRecord> {
  return (await read<RunRecord>(store, KEYS.run(runId))) as RunRecord;
}

/** Ends a queued or running run of the draft's session. The lease is the caller's to drop. */
export async function writeEnd(
  env: Environment,
  draft: Draft,
  run: RunRecord,
  outcome: Outcome,
): Promise<void> {
  const { runId, announce } = run;
  const { status, error, usage } = outcome;
  const session = draft.session as SessionRecord;
  session.queue = session.queue.filter((queued) => queued !== runId);
  if (session.running === runId) session.running = undefined;

  if (status !== "ok" && run.messageSeq !== undefined) {
    const key = KEYS.message(run.revision, run.messageSeq);
    const message = await read<TranscriptMessage>(env.store, key);
    draft.put(key, { ...message, outcome: { status, error } });
  }
  const reply = outcome.reply && appendMessage(env, draft, outcome.reply, announce);
  const ended: RunRecord = {
    ...run,
    status,
    input: undefined,
    endedAt: draft.now,
    replySeq: reply?.seq,
    error,
    usage,
  };
  draft.put(KEYS.run(runId), ended, (await env.store.now()) + LIMITS.endedRunKeptMs);

  draft.afterCommit(() =>
    env.chat.end(run, {
      state: EVENT_STATES[status],
      message: reply,
      errorMessage: error?.message,
      usage,
    }),
  );
}
