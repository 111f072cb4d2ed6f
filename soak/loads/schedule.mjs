import { exactlyOnce, readTranscript, textOf } from "./transcript.mjs";

const SESSIONS = ["later-1", "later-2"];
const TICKING = "ticking";

/** One-shot turns, and one cron job whose due times each make a run id. */
export function schedule({ client, random, report }) {
  const scheduled = [];
  let last = 0;

  return {
    pauseMs: 700,
    async prepare() {
      for (const sessionKey of [...SESSIONS, TICKING]) {
        const runId = `open-${sessionKey}`;
        await client.insist("chat.send", { sessionKey, message: runId, idempotencyKey: runId });
        await client.insist("agent.wait", { runId });
      }
      const job = { sessionKey: TICKING, message: `[${TICKING}]`, cron: "*/2 * * * * *" };
      await client.insist("soak.schedule", job);
    },
    async step() {
      const sessionKey = random.pick(SESSIONS);
      const message = `[${sessionKey}] turn-${++last}`;
      const turn = { sessionKey, message, delayMs: random.between(1, 8000) };
      if ((await client.call("soak.schedule", turn)).payload?.scheduled) scheduled.push(message);
    },
    async finish() {
      const { jobs } = await client.insist("cron.list", { sessionKey: TICKING });
      if (jobs.length !== 1) report.finding(`There are ${jobs.length} cron jobs in place of one.`);
      for (const { id } of jobs) await client.insist("cron.remove", { id });
    },
    async *check() {
      const { total } = await client.insist("cron.list");
      if (total > 0) yield `${total} scheduled turns have not ended.`;
      const transcripts = await Promise.all(SESSIONS.map((key) => readTranscript(client, key)));
      const turns = transcripts.flatMap(({ prompts }) => prompts).map(textOf);
      yield* exactlyOnce("scheduled turn", scheduled, turns);

      const { prompts } = await readTranscript(client, TICKING);
      const ticks = prompts.filter(({ trigger }) => trigger === "cron").map(({ runId }) => runId);
      yield* exactlyOnce("cron run", [], ticks);
      if (ticks.length === 0 || scheduled.length === 0) yield "No turn was scheduled or fired.";
    },
    summarise: () => report.fact(`${scheduled.length} scheduled turns were acknowledged.`),
  };
}
