import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import {
  deferred,
  type Job,
  type JobHandler,
  type Jobs,
  type JobWorker,
  type MaybePromise,
  type NewJob,
  type Store,
} from "@holdfast/registry-core";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { committed, type Opener } from "./conformance-support.js";

const PATIENCE = { timeout: 20_000, interval: 5 };

export interface JobsSubject {
  /** Where the writes of `jobs.writesFor` are committed. */
  readonly store: Store;
  readonly jobs: Jobs;
  /** The same queues, as another process would have them. By default, `jobs`. */
  readonly peer?: Jobs;
  /** Moves time on by at least `ms`. By default the suite waits. */
  readonly advance?: (ms: number) => MaybePromise<void>;
}

interface Bench extends Required<JobsSubject> {
  /** `id:attempt` for each start of a handler. */
  readonly started: string[];
  readonly add: (job: Partial<NewJob> & { id: string }, queue?: string) => Promise<unknown>;
  readonly work: (handler?: JobHandler, concurrency?: number, on?: Jobs) => JobWorker;
  /** Resolves once exactly these have started. */
  readonly until: (...expected: string[]) => Promise<void>;
}

type Open = () => Promise<Bench>;

/** Adds the tests that every implementation of the jobs port must pass. */
export function describeJobsContract(name: string, opener: Opener<JobsSubject>): void {
  const open: Open = async () => benchOf(await opener());
  describe(`the jobs contract: ${name}`, () => {
    testQueueing(open);
    testRetries(open);
    testWorkers(open);
  });
}

function benchOf({ store, jobs, peer = jobs, advance = (ms) => sleep(ms) }: JobsSubject): Bench {
  const started: string[] = [];
  return {
    store,
    jobs,
    peer,
    advance,
    started,
    add: (job, queue = "q") => committed(store, jobs.writesFor(queue, { payload: null, ...job })),
    work(handler, concurrency = 1, on = jobs) {
      const worker = on.work("q", { concurrency }, async (job) => {
        started.push(`${job.id}:${job.attempt}`);
        return handler?.(job);
      });
      onTestFinished(() => worker.stop());
      return worker;
    },
    until: (...expected) => vi.waitFor(() => expect(started).toEqual(expected), PATIENCE),
  };
}

function testQueueing(open: Open): void {
  test("a job runs once with its payload, if its commit succeeded and the queue is its own", async () => {
    const { store, jobs, add, work, until } = await open();
    const payloads: unknown[] = [];
    await store.commit([{ key: "none", version: 1 }], jobs.writesFor("q", { id: "x", payload: 0 }));
    await add({ id: "other" }, "q/due");
    await add({ id: "a/é", payload: { n: [1] } });
    work(async ({ payload }) => void payloads.push(payload));
    await until("a/é:1");
    await add({ id: "b" });
    await until("a/é:1", "b:1");
    expect(payloads).toEqual([{ n: [1] }, null]);
  });

  test("a job waits for its time, and adding it again replaces it", async () => {
    const { store, add, work, until, advance, started } = await open();
    await add({ id: "later" });
    await add({ id: "later", runAt: (await store.now()) + 3000 });
    await add({ id: "now" });
    work();
    await until("now:1");
    await advance(1000);
    expect(started).toEqual(["now:1"]);
    await advance(2000);
    await until("now:1", "later:1");
  });

  test("a job that is added again while it runs, runs again afterwards", async () => {
    const { add, work, until, advance, started } = await open();
    const gate = deferred<undefined>();
    work(() => gate.promise, 2);
    await add({ id: "a" });
    await until("a:1");
    await add({ id: "a" });
    await advance(100);
    const meanwhile = [...started];
    gate.resolve(undefined);
    await until("a:1", "a:1");
    expect(meanwhile).toEqual(["a:1"]);
  });
}

function testRetries(open: Open): void {
  test("a job that asks for a retry, or rejects, runs again later with the next attempt", async () => {
    const { add, work, until, advance, started } = await open();
    work(async ({ id, attempt }) => {
      if (id === "a" && attempt === 2) throw new Error("failed");
      return id === "a" && attempt === 1 ? { retryInMs: 2000 } : undefined;
    });
    await add({ id: "a" });
    await add({ id: "b" });
    await until("a:1", "b:1");
    await advance(2000);
    await until("a:1", "b:1", "a:2");
    await vi.waitFor(async () => {
      await advance(500);
      expect(started).toEqual(["a:1", "b:1", "a:2", "a:3"]);
    }, PATIENCE);
  });

  test("stop aborts a job and waits for it; it stays queued, and that attempt does not count", async () => {
    const { add, work, until, peer, started } = await open();
    const worker = work(async ({ signal }: Job) => {
      await once(signal, "abort");
      await sleep(10);
      started.push("ended");
      return undefined;
    });
    await add({ id: "a" });
    await until("a:1");
    await worker.stop();
    expect(started).toEqual(["a:1", "ended"]);
    work(undefined, 1, peer);
    await until("a:1", "ended", "a:1");
  });
}

function testWorkers(open: Open): void {
  test("two workers share a queue, keep to their concurrency and run no job twice", async () => {
    const { add, work, jobs, peer, started } = await open();
    const ids = Array.from({ length: 40 }, (_, index) => `job-${index}`);
    for (const id of ids) await add({ id });
    const gate = deferred<undefined>();
    for (const on of [jobs, peer]) work(() => gate.promise, 3, on);
    await vi.waitFor(() => expect(started.length).toBeGreaterThanOrEqual(6), PATIENCE);
    await sleep(20);
    const atOnce = started.length;
    gate.resolve(undefined);
    const expected = ids.map((id) => `${id}:1`).sort();
    await vi.waitFor(() => expect(started.toSorted()).toEqual(expected), PATIENCE);
    expect(atOnce).toBe(6);
  });
}
