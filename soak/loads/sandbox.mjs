import { existsSync, readdirSync } from "node:fs";

const SESSIONS = ["box-1", "box-2"];

/** Commands over SSH, racing with the removal of their sandboxes. */
export function sandbox({ client, random, report, deployment }) {
  let last = 0;
  let ran = 0;
  const earlierScripts = new Set(execScripts());

  async function run(sessionKey) {
    const mark = `command-${++last}`;
    const call = { name: "exec", args: { command: `echo ${mark}` }, sessionKey };
    const { ok, payload } = await client.invoke(call);
    if (!ok || payload.output.details?.exitCode !== 0) return;
    ran++;
    const [{ text }] = payload.output.content;
    if (!text.includes(mark)) report.finding("A command lost its output.");
  }

  return {
    workers: 2,
    pauseMs: 1200,
    step() {
      const session = random.pick(SESSIONS);
      return random.chance(0.2) ? client.call("sandbox.recreate", { session }) : run(session);
    },
    async *check() {
      if (ran === 0) yield "No command ran in a sandbox.";
      // What is left once every recorded sandbox is removed was never on record.
      await client.insist("sandbox.recreate", { all: true });
      const { remoteRoot } = deployment;
      const left = existsSync(remoteRoot) ? readdirSync(remoteRoot) : [];
      for (const name of left) yield `The remote sandbox ${name} was orphaned.`;
      for (const name of execScripts()) {
        if (!earlierScripts.has(name)) yield `The remote script ${name} was orphaned.`;
      }
    },
  };
}

/** The remote is this machine. */
function execScripts() {
  return readdirSync("/tmp").filter((name) => name.startsWith("holdfast-exec-"));
}
