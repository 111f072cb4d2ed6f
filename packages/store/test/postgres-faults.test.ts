import { deferred } from "@holdfast/registry-core";
import { expect, onTestFinished, test, type TestContext, vi } from "vitest";
import { query } from "../../../test-support/postgres.js";
import { committed, put } from "../src/conformance-support.js";
import { postgresJobs, type PostgresStore } from "../src/postgres.js";
import { Line } from "../src/postgres/line.js";
import { databaseOf } from "../src/postgres/store.js";
import { faultyLink } from "./postgres-link.js";
import { openPostgres, sharedServer } from "./postgres-support.js";
import { startChild } from "./support.js";

const PATIENCE = { timeout: 45_000, interval: 20 };
const UNAVAILABLE = { code: "STORE_UNAVAILABLE", retryable: true };
const setUp = sharedServer();

/** `store` is behind a link that can fail, and `peer` is not. */
async function linked(context: TestContext, timeoutMs?: number) {
  const { server, place } = await setUp(context);
  const link = await faultyLink(place.url);
  const logged: string[] = [];
  const log = (level: string) => void logged.push(level);
  const peer = await openPostgres(place);
  const store = await openPostgres({ ...place, url: link.url, timeoutMs, log });
  const heard: string[][] = [];
  store.watch("", (keys) => heard.push([...keys]));
  return { server, place, link, store, peer, logged, heard };
}

async function jobsOn(store: PostgresStore) {
  const jobs = await postgresJobs({ store });
  onTestFinished(() => jobs.close());
  return jobs;
}

test("a watcher hears once of a commit with more keys than a notification holds", async (context) => {
  const { peer, heard } = await linked(context);
  const many = Array.from({ length: 2000 }, (_, n) => `é/${n}`);
  const commits = [["a"], many, ["b"]];
  await Promise.all(
    commits.map((keys) =>
      committed(
        peer,
        keys.map((key) => put(key)),
      ),
    ),
  );
  await committed(peer, [put("c")]);
  await vi.waitFor(() => expect(heard).toEqual([...commits, ["c"]]), PATIENCE);
});

test("calls fail while the server is out of reach, and watchers then hear what they missed", async (context) => {
  const { link, store, peer, heard, logged } = await linked(context);
  link.refuse();
  await vi.waitFor(() => expect(logged).toEqual(["warn"]), PATIENCE);
  await expect(store.get("a")).rejects.toMatchObject(UNAVAILABLE);
  const refused = store.commit([], [put("a")]);
  await expect(refused).rejects.toMatchObject({ ...UNAVAILABLE, details: undefined });
  const missed = Array.from({ length: 1200 }, (_, n) => [`missed/${n}`]);
  await Promise.all(missed.map(([key]) => committed(peer, [put(key)])));

  link.mend();
  await committed(store, [put("after")]);
  await vi.waitFor(() => expect(heard).toEqual([...missed, ["after"]]), PATIENCE);
  await vi.waitFor(() => expect(logged).toEqual(["warn", "info"]), PATIENCE);
});

test("a watcher that reconnects again and again amid commits hears of each once", async (context) => {
  const { link, peer, heard, logged } = await linked(context);
  const made: string[][] = [];
  for (let round = 0; round < 30; round++) {
    link.refuse();
    link.mend();
    for (let n = 0; n < 10; n++) {
      made.push([`${round}/${n}`]);
      await committed(peer, [put(`${round}/${n}`)]);
    }
    await vi.waitFor(() => expect(heard).toEqual(made), PATIENCE);
  }
  expect(logged).not.toContain("error");
});

test("a notification that arrives on a dropped connection is not passed on", async (context) => {
  const store = await openPostgres((await setUp(context)).place);
  const notified = vi.fn();
  const line = new Line(databaseOf(store)!, { connected() {}, notified, lost() {} });
  const client = await line.use(async (connection) => connection);
  client.emit("notification", { payload: "in time" });
  line.drop(client);
  client.emit("notification", { payload: "late" });
  expect(notified.mock.calls).toEqual([["in time"]]);
});

test("a listening connection that is half open is noticed and replaced", async (context) => {
  const { link, peer, heard } = await linked(context, 1500);
  link.silenceAll();
  await committed(peer, [put("a")]);
  await vi.waitFor(() => expect(heard).toEqual([["a"]]), PATIENCE);
});

test("once a server is found hung, calls fail without waiting, until it answers", async (context) => {
  const { link, store } = await linked(context, 1500);
  link.hang();
  await expect(store.get("a")).rejects.toMatchObject(UNAVAILABLE);
  for (const call of [() => store.count({}), () => store.commit([], [put("a")])]) {
    const nextTurn = new Promise((resolve) => setImmediate(resolve));
    await expect(Promise.race([call(), nextTurn])).rejects.toMatchObject(UNAVAILABLE);
  }
  link.mend();
  await vi.waitFor(() => committed(store, [put("a")]), PATIENCE);
});

test("a commit whose answer was lost is found in the log, and not made twice", async (context) => {
  const { link, store, peer, heard } = await linked(context);
  const intercepted = link.interceptCommit();
  const committing = store.commit([{ key: "doomed", version: null }], [put("doomed")]);
  const { deliver, cut } = await intercepted;
  deliver();
  await vi.waitFor(async () => expect(await peer.get("doomed")).toBeDefined(), PATIENCE);
  cut();
  expect(await committing).toEqual({ ok: true, version: 1 });
  expect(await committed(store, [put("next")])).toBe(2);
  await vi.waitFor(() => expect(heard).toEqual([["doomed"], ["next"]]), PATIENCE);
});

test("a commit is reported as not made only when its session can no longer make it", async (context) => {
  const { link, store, peer } = await linked(context);
  const intercepted = link.interceptCommit();
  const committing = store.commit([], [put("doomed")]);
  const { cut, hasEnded } = await intercepted;
  cut();
  await expect(committing).rejects.toMatchObject({ ...UNAVAILABLE, details: undefined });
  await vi.waitFor(() => expect(hasEnded()).toBe(true), PATIENCE);
  expect(await peer.get("doomed")).toBeUndefined();
});

test("a commit that is cut off for good says that its outcome is unknown", async (context) => {
  const { link, store } = await linked(context);
  const intercepted = link.interceptCommit();
  const committing = store.commit([], [put("doomed")]);
  await intercepted;
  link.refuse();
  await expect(committing).rejects.toMatchObject({
    ...UNAVAILABLE,
    message: expect.stringContaining("outcome is unknown"),
    details: { outcome: "unknown" },
  });
});

test("through a crash of the server, a job runs once and its queue goes on", async (context) => {
  const { server, place } = await setUp(context);
  const store = await openPostgres(place);
  const jobs = await jobsOn(store);
  const gate = deferred<undefined>();
  const started: string[] = [];
  jobs.work("q", { concurrency: 1 }, ({ id, attempt }) => {
    started.push(`${id}:${attempt}`);
    return gate.promise;
  });
  const writes = ["a", "b"].flatMap((id) => jobs.writesFor("q", { id, payload: 0, runAt: 1 }));
  await committed(store, writes);
  await vi.waitFor(() => expect(started).toEqual(["a:1"]), PATIENCE);

  await server.halt({ crash: true });
  gate.resolve(undefined);
  await expect(store.now()).rejects.toMatchObject(UNAVAILABLE);
  await server.restart();
  await vi.waitFor(async () => expect(await store.count({})).toBe(0), PATIENCE);
  expect(started).toEqual(["a:1", "b:1"]);
});

test("pg-boss offers a job again, and it starts once its holder's lease is gone", async (context) => {
  const { place } = await setUp(context);
  const store = await openPostgres(place);
  const jobs = await jobsOn(store);
  const lease = put("jobs/q/lease/a", { machine: "elsewhere", pid: 1 });
  await committed(store, [lease, ...jobs.writesFor("q", { id: "a", payload: 0 })]);
  const handler = vi.fn(async () => undefined);
  jobs.work("q", { concurrency: 1 }, handler);
  const tickets = () => query(place.url, `SELECT state FROM ${place.schema}_jobs.job`);
  await vi.waitFor(async () => expect(await tickets()).toEqual([{ state: "active" }]), PATIENCE);
  expect(handler).not.toHaveBeenCalled();

  await committed(store, [{ ...lease, expiresAt: 1 }]);
  await vi.waitFor(async () => expect(await tickets()).toEqual([]), PATIENCE);
  expect(handler).toHaveBeenCalledOnce();
});

test("the job of a killed process is taken up as a new attempt", async (context) => {
  const { place } = await setUp(context);
  const store = await openPostgres(place);
  const jobs = await jobsOn(store);
  await committed(store, jobs.writesFor("q", { id: "a", payload: 0 }));
  const { child, nextLine } = startChild("hang-in-postgres-job", place.url, place.schema);
  expect(await nextLine()).toBe("a");

  const attempts: number[] = [];
  jobs.work("q", { concurrency: 1 }, async ({ attempt }) => void attempts.push(attempt));
  child.kill("SIGKILL");
  await vi.waitFor(() => expect(attempts).toEqual([2]), PATIENCE);
});

test("replicas that make many queues at once run a job of each", async (context) => {
  const { place } = await setUp(context);
  const stores = await Promise.all(
    [1, 2, 3].map(() => openPostgres({ ...place, maxConnections: 1 })),
  );
  const errors: string[] = [];
  const log = (_: string, message: string) => void errors.push(message);
  const all = await Promise.all(stores.map((store) => postgresJobs({ store, log })));
  const queues = ["a", "b\\'", "é/c"];
  const ran: string[] = [];
  for (const jobs of all) {
    onTestFinished(() => jobs.close());
    for (const queue of queues) {
      jobs.work(queue, { concurrency: 1 }, async () => void ran.push(queue));
    }
  }
  const never = all[0].writesFor("a", { id: "never", payload: 0, runAt: Number.MAX_VALUE });
  const writes = queues.flatMap((queue) => all[0].writesFor(queue, { id: "x", payload: "\0" }));
  await committed(stores[0], [...never, ...writes]);
  await vi.waitFor(() => expect(ran.toSorted()).toEqual(queues), PATIENCE);
  expect(errors).toEqual([]);
});
