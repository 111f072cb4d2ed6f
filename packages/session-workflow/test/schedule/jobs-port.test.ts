import { jobsPort, provide } from "@holdfast/registry-core";
import { storeJobs } from "@holdfast/store";
import { expect, test } from "vitest";
import { MINUTE, SECOND, START, startHost, turn } from "./host.js";

/** A host whose jobs go through `around`, which may run one twice or not at all. */
async function hostWith(request, around) {
  const portsOn = (store, clock) => {
    const jobs = storeJobs({ store, clock });
    const work = (queue, options, handler) =>
      jobs.work(queue, options, (job) => around(() => handler(job)));
    return [provide(jobsPort, { ...jobs, work })];
  };
  const host = await startHost({ portsOn });
  await (await host.load()).scheduleSessionTurn(request);
  return host;
}

test("WF-56 a job of the jobs port fires each turn on time, and once though it runs twice", async () => {
  let jobsRun = 0;
  const host = await hostWith(turn({ cron: "2 * * * * *" }), async (run) => {
    jobsRun++;
    await Promise.all([run(), run()]);
  });
  await host.clock.advance(3 * MINUTE);
  const times = [2, 1, 0].map((n) => START + n * MINUTE + 2 * SECOND);
  expect((await host.runs()).map(({ runAtMs }) => runAtMs)).toEqual(times);
  expect([host.turns.queued.length, jobsRun]).toEqual([3, 3]);
});

test("WF-56 a due time is left to its job, and fires all the same if that job is lost", async () => {
  const host = await hostWith(turn({ delayMs: 4 * SECOND }), async () => undefined);
  await host.clock.advance(8 * SECOND);
  expect(host.turns.queued).toEqual([]);
  await host.clock.advance(2 * SECOND);
  expect(await host.runs()).toMatchObject([{ status: "ok", late: false }]);
});

test("a far due time queues no job yet, and closing leaves no timer", async () => {
  const host = await hostWith(turn({ delayMs: 10 * MINUTE }), (run) => run());
  await host.clock.advance(MINUTE);
  expect(await host.store.count({ prefix: "jobs/" })).toBe(0);
  await host.registry.close();
  await host.store.close();
  expect(host.clock.timerCount()).toBe(0);
});
