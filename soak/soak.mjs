import { setTimeout as sleep } from "node:timers/promises";
import { createClient } from "./client.mjs";
import { causeFaults } from "./faults.mjs";
import { checkDisks } from "./leftovers.mjs";
import * as allLoads from "./loads/index.mjs";
import { seededRandom } from "./random.mjs";
import { watchVitals } from "./vitals.mjs";

/** Leases of killed replicas must expire, and failed work be tried again, within this time. */
export const SETTLE_MS = 180_000;

/** Loads the deployment under faults, lets it settle, and reports whatever is wrong then. */
export async function soak({ deployment, report, seed, seconds }) {
  function contextFor(load) {
    const random = seededRandom(seed, load);
    const client = createClient({ load, deployment, random, report });
    return { deployment, report, seconds, random, client };
  }

  const loads = Object.entries(allLoads).map(([name, create]) => {
    const context = contextFor(name);
    return { name, random: context.random, ...create(context) };
  });
  for (const load of loads) await load.prepare?.();

  const calm = new AbortController();
  const faults = causeFaults(contextFor("probes"), AbortSignal.timeout(seconds * 1000));
  await Promise.all([
    faults.finally(() => calm.abort()),
    watchVitals(contextFor("probes"), calm.signal),
    ...loads.flatMap((load) =>
      Array.from({ length: load.workers ?? 1 }, () => repeat(load, calm.signal)),
    ),
  ]);

  report.say("settling");
  const deadline = Date.now() + SETTLE_MS;
  for (const load of loads) await load.finish?.();
  for (const load of loads) {
    if (report.answered(load.name) === 0) report.finding(`${load.name} had no call answered.`);
    for (const problem of await lastingProblems(load, deadline)) report.finding(problem);
    load.summarise?.();
  }

  report.say("stopping");
  for (const replica of deployment.replicas) {
    const code = await replica.end("SIGTERM");
    if (code !== 0) report.finding(`${replica.name} exited with ${code}.`);
  }
  for (const problem of checkDisks(deployment)) report.finding(problem);
}

async function repeat({ step, pauseMs, random }, signal) {
  while (!signal.aborted) {
    await step();
    await sleep(random.between(0, 2 * pauseMs));
  }
}

async function lastingProblems(load, deadline) {
  for (;;) {
    const problems = [];
    for await (const problem of load.check?.() ?? []) problems.push(problem);
    if (problems.length === 0 || Date.now() > deadline) return problems;
    await sleep(1000);
  }
}
