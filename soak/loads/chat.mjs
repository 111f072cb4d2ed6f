import { exactlyOnce, readTranscript, textOf } from "./transcript.mjs";

const SESSIONS = ["chat-1", "chat-2", "chat-3"];

/** Messages and injections, with more senders than sessions. A failed send is repeated. */
export function chat({ client, random, report }) {
  const sent = [];
  const injected = [];
  const answered = [];
  let last = 0;

  async function send(sessionKey) {
    const runId = `run-${++last}`;
    const message = `[${sessionKey}] ${runId}`;
    await client.insist("chat.send", { sessionKey, message, idempotencyKey: runId });
    sent.push(message);
    const { payload } = await client.call("agent.wait", { runId, timeoutMs: 5000 });
    if (payload?.status === "ok") answered.push(runId);
  }

  async function inject(sessionKey) {
    const text = `injection-${++last}`;
    const { payload } = await client.call("soak.inject", { sessionKey, text });
    if (payload?.enqueued) injected.push(text);
  }

  return {
    workers: 4,
    pauseMs: 400,
    step: () => (random.chance(0.4) ? inject : send)(random.pick(SESSIONS)),
    /** One more turn takes the injections that are still queued. */
    finish: () => Promise.all(SESSIONS.map(send)),
    async *check() {
      const transcripts = await Promise.all(SESSIONS.map((key) => readTranscript(client, key)));
      if (transcripts.some(({ busy }) => busy)) yield "A chat session is still running.";
      const prompts = transcripts.flatMap((it) => it.prompts);
      const injections = prompts.flatMap((it) => it.injections ?? []).map(({ text }) => text);
      const replies = transcripts
        .flatMap(({ messages }) => messages)
        .filter(({ role }) => role === "assistant")
        .map(({ runId }) => runId);
      yield* exactlyOnce("message", sent, prompts.map(textOf));
      yield* exactlyOnce("injection", injected, injections);
      yield* exactlyOnce("reply to", answered, replies);
      if (injected.length === 0 || answered.length === 0) yield "No turn or injection worked.";
    },
    summarise() {
      report.fact(`${sent.length} messages and ${injected.length} injections were acknowledged.`);
    },
  };
}
