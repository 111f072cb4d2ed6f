import { setTimeout as sleep } from "node:timers/promises";

/** How long a call that needs the store may take to fail while that is down. */
const QUICK_MS = 5000;

/** Ends replicas and PostgreSQL, one at a time, in seeded rounds that have each fault once. */
export async function causeFaults(context, signal) {
  const { random, report } = context;
  const faults = {
    "replica killed": () => replaceReplica(context, "SIGKILL"),
    "replica stopped": () => replaceReplica(context, "SIGTERM"),
    "PostgreSQL crashed": () => interruptStore(context, { crash: true }),
    "PostgreSQL stopped": () => interruptStore(context, { crash: false }),
  };
  // The first round is never cut short, so that the shortest soak still meets every fault.
  for (let round = 0; !signal.aborted; round++) {
    for (const name of random.shuffled([...Object.keys(faults), "replica killed"])) {
      await sleep(random.between(2000, 6000));
      if (signal.aborted && round > 0) return;
      report.say(name);
      report.fault(name);
      await faults[name]();
    }
  }
}

async function replaceReplica({ deployment, random, report }, signal) {
  // The first replica lives through the whole soak, so that its memory can be followed.
  const replica = random.pick(deployment.replicas.slice(1));
  const code = await replica.end(signal);
  if (signal === "SIGTERM" && code !== 0) report.finding(`A stopped replica exited with ${code}.`);
  await sleep(random.between(0, 2000));
  await replica.start();
}

async function interruptStore({ deployment, client, random, report }, options) {
  await deployment.postgres.halt(options);
  for (const life of client.serving()) await checkWithoutStore(life, client, report);
  await sleep(random.between(500, 3000));
  await deployment.postgres.restart();
  for (const life of client.serving()) {
    if (!(await readinessBecomes(life, 200))) report.finding("/readyz did not recover.");
  }
}

async function checkWithoutStore(life, client, report) {
  const refusal = client.call("sessions.list", {}, { at: life });
  const outcome = await Promise.race([refusal, sleep(QUICK_MS)]);
  if (!outcome) report.finding("A call did not fail quickly while the store was down.");
  if (outcome?.ok) report.finding("A call that needs the store was answered without it.");
  await client.call("soak.work", {}, { at: life, needsStore: false });
  await client.http("/healthz", {}, { at: life, needsStore: false });
  if (!(await readinessBecomes(life, 503))) report.finding("/readyz passed without a store.");
}

async function readinessBecomes({ url }, status) {
  for (let attempt = 0; attempt < 100; attempt++) {
    const response = await fetch(new URL("/readyz", url));
    await response.arrayBuffer();
    if (response.status === status) return true;
    await sleep(100);
  }
  return false;
}
