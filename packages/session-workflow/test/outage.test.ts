import { deferred, HoldfastError, provide, replicasPort } from "@holdfast/registry-core";
import { storeReplicas } from "@holdfast/store";
import { expect, test } from "vitest";
import { manualClock } from "../../../test-support/clock.js";
import { sessionWakerPort } from "../src/ports.js";
import { inject, injected, MAIN, testHost, texts, withJobs } from "./support.js";

const outage = (details?) =>
  new HoldfastError("STORE_UNAVAILABLE", "The store is down.", { retryable: true, details });
const STEP = { role: "assistant", content: [{ type: "text", text: "step" }] };
const REPORT = { id: "r", pluginId: "p", text: "Ready", prompt: "Ready" };

/** `link.before` and `link.after` are called around each commit, and may throw. */
async function faultyHost(options = {}) {
  const link = { isDown: false, calls: 0, before: undefined, after: undefined };
  const guarded =
    (call) =>
    async (...args) => {
      link.calls++;
      if (link.isDown) throw outage();
      return call(...args);
    };
  const wrapStore = (store) => ({
    ...store,
    now: guarded(store.now),
    get: guarded(store.get),
    list: guarded(store.list),
    commit: guarded(async (checks, writes) => {
      link.before?.(writes);
      const result = await store.commit(checks, writes);
      link.after?.(writes);
      return result;
    }),
  });
  const logs = [];
  const log = (level, message) => level !== "debug" && logs.push(message);
  return { ...(await testHost({ wrapStore, log, ...options })), link, logs };
}

const asReplica = (store) => [provide(replicasPort, storeReplicas({ store }))];

const deafToRuns = (store) => (prefix, listener) =>
  prefix.startsWith("sessions/run/") ? () => {} : store.watch(prefix, listener);

const filesOf = async ({ files }) => {
  const keys = [];
  for await (const { key } of files.list("sessions/")) keys.push(key);
  return keys;
};

const COMMITS = ["injection", "send", "claim", "step", "end"];

test.each(
  COMMITS.flatMap((name, index) => [
    [name, "before", index],
    [name, "after", index],
  ]),
)(
  "WF-60 nothing is doubled or lost if the store goes down at the commit of the %s, just %s it",
  async (_name, when, index) => {
    const host = await faultyHost();
    const api = await host.load("p");
    await host.service.patchSession({ key: "main" });
    host.runner.next(async ({ onStep }) => {
      await onStep([STEP]);
      return { status: "ok", text: "answer" };
    });
    let commits = 0;
    host.link[when] = () => {
      if (commits++ !== index) return;
      host.link.isDown = true;
      host.clock.after(3000, () => (host.link.isDown = false));
      throw outage();
    };

    const injection = inject(api, "note");
    await host.clock.advance(5000);
    expect(await injection).toMatchObject({ enqueued: true });
    await host.send("hello", "run").catch(() => undefined);
    await host.clock.advance(6000);
    await host.send("hello", "run");

    expect(await host.service.wait("run")).toMatchObject({ status: "ok", text: "answer" });
    expect(commits).toBeGreaterThan(index);
    expect(texts(await host.messages())).toEqual(["hello", "step", "answer"]);
    expect(host.runner.turns.map(injected)).toEqual([["note"]]);
    expect(host.events("chat").map(({ state }) => state)).toEqual(["final"]);
  },
);

test("WF-60 a commit that rejected, and arrives after the look for it, doubles nothing", async () => {
  const late = { isArmed: false, arrive: undefined };
  const wrapStore = (store) => ({
    ...store,
    async commit(checks, writes) {
      if (!late.isArmed) return store.commit(checks, writes);
      Object.assign(late, { isArmed: false, arrive: () => store.commit(checks, writes) });
      throw outage();
    },
    async get(key) {
      const record = await store.get(key);
      if (key.startsWith("sessions/receipt/")) await late.arrive();
      return record;
    },
  });
  const host = await testHost({ wrapStore });
  const paused = host.runner.pause();
  await host.send("hello", "run");
  const turn = await paused.started;
  late.isArmed = true;
  const recorded = turn.onStep([STEP]);
  await expect.poll(() => late.arrive, { timeout: 30_000 }).toBeDefined();
  await host.clock.advance(1000);
  await recorded;
  paused.finish();
  await host.service.wait("run");
  expect(texts(await host.messages())).toEqual(["hello", "step", "done"]);
});

test("WF-60 an answer outlasts a long outage, in which calls fail at once and little is tried", async () => {
  const host = await faultyHost();
  const paused = host.runner.pause();
  await host.send("long", "long");
  await paused.started;
  Object.assign(host.link, { isDown: true, calls: 0 });
  paused.finish();
  await host.clock.advance(50_000);
  await expect(host.send("next")).rejects.toMatchObject({ retryable: true });
  expect(host.link.calls).toBeLessThan(150);
  expect(host.logs.length).toBeLessThan(3);

  host.link.isDown = false;
  await host.clock.advance(1000);
  expect(await host.service.wait("long")).toMatchObject({ status: "ok", text: "done" });
  expect(await host.row()).toMatchObject({ hasActiveRun: false });
});

test("WF-60 a run sends no text while its lease may have passed to another host", async () => {
  const host = await faultyHost();
  const [started, ended] = [deferred(), deferred()];
  host.runner.next(({ onText }) => (started.resolve(onText), ended.promise));
  await host.send("long", "long");
  const say = await started.promise;
  const heard = () => host.events("chat").map(({ deltaText }) => deltaText);
  await host.clock.advance(40_000);
  say("a");
  host.link.isDown = true;
  await host.clock.advance(31_000);
  say("b");
  expect(heard()).toEqual(["a"]);

  host.link.isDown = false;
  await host.clock.advance(2000);
  say("c");
  expect(heard()).toEqual(["a", "bc"]);
  ended.resolve({ status: "ok", text: "abc" });
  await host.service.wait("long");
});

test("WF-60 a tool needs no store within the lease, and past it waits for the renewal", async () => {
  const host = await faultyHost();
  const paused = host.runner.pause();
  await host.send("long", "long");
  const turn = await paused.started;
  host.link.isDown = true;
  await host.clock.advance(29_000);
  await turn.beforeTool();

  await host.clock.advance(2000);
  let mayStart = false;
  const confirmed = turn.beforeTool().then(() => (mayStart = true));
  await host.clock.advance(5000);
  expect(mayStart).toBe(false);
  host.link.isDown = false;
  await host.clock.advance(1000);
  await confirmed;
  expect(turn.signal.aborted).toBe(false);
  paused.finish();
  expect((await host.service.wait("long")).status).toBe("ok");
});

test("WF-60 a host that stalled past its lease learns before a tool that the run has ended", async () => {
  const clock = manualClock();
  // It hears nothing of its run, and none of its timers fires.
  const stalled = await testHost({
    clock: { ...clock, after: () => () => {} },
    wrapStore: (store) => ({ ...store, watch: deafToRuns(store) }),
  });
  const paused = stalled.runner.pause();
  await stalled.send("long", "long");
  const turn = await paused.started;
  await clock.advance(31_000);
  const other = await testHost({ dir: stalled.dir, clock });
  expect((await other.service.wait("long")).status).toBe("interrupted");

  const wasAborted = turn.signal.aborted;
  await turn.beforeTool();
  const isAborted = turn.signal.aborted;
  paused.finish();
  expect([wasAborted, isAborted]).toEqual([false, true]);
});

test("WF-60 a host closes during an outage, and leaves no timer", async () => {
  const host = await faultyHost();
  const paused = host.runner.pause();
  await host.send("long", "long");
  await paused.started;
  host.link.isDown = true;
  paused.finish();
  const closing = host.registry.close();
  await host.clock.advance(1500);
  await closing;
  expect(host.clock.timerCount()).toBe(0);
});

test("WF-60 a scheduled turn whose commit's answer is lost is acknowledged, and runs once", async () => {
  const host = await faultyHost();
  const api = await host.load("p", undefined, { origin: "bundled" });
  host.link.after = () => {
    host.link.after = undefined;
    throw outage();
  };
  const request = { sessionKey: "main", message: "tick", delayMs: 1000 };
  expect(await api.session.workflow.scheduleSessionTurn(request)).toBeDefined();
  await host.clock.advance(10_000);
  expect(texts(await host.messages())).toEqual(["tick", "re: tick"]);
});

test("WF-60 a plugin learns that it may ask again for an injection or a turn", async () => {
  const host = await faultyHost();
  const api = await host.load("p", undefined, { origin: "bundled" });
  await host.service.patchSession({ key: "main" });
  const request = { sessionKey: "main", message: "tick", delayMs: 1000 };
  const retryable = { code: "STORE_UNAVAILABLE", retryable: true };
  host.link.isDown = true;
  await expect(inject(api, "note")).rejects.toMatchObject(retryable);
  await expect(api.session.workflow.scheduleSessionTurn(request)).rejects.toMatchObject(retryable);
  host.link.isDown = false;
  expect(await api.session.workflow.scheduleSessionTurn(request)).toBeDefined();
});

test.each([
  ["an injection", (api) => inject(api, "note")],
  [
    "a scheduled turn",
    (api) =>
      api.session.workflow.scheduleSessionTurn({ sessionKey: "main", message: "m", delayMs: 1 }),
  ],
  ["a reset", (_api, host) => host.service.resetSession({ key: "main" })],
])("WF-60 %s that stays in doubt fails with the outcome unknown", async (_what, act) => {
  const host = await faultyHost();
  const api = await host.load("p", undefined, { origin: "bundled" });
  await host.service.patchSession({ key: "main" });
  host.link.after = () => {
    host.link.isDown = true;
    throw outage({ outcome: "unknown" });
  };
  const failure = act(api, host).catch((error) => error);
  await expect.poll(() => host.link.isDown, { timeout: 30_000 }).toBe(true);
  await host.clock.advance(32_000);
  expect(await failure).toMatchObject({ retryable: true, details: { outcome: "unknown" } });
});

test("WF-22 a job removes what a reset could not, without a restart", async () => {
  const host = await faultyHost({ morePorts: withJobs });
  await host.ask("hello");
  host.link.after = (writes) => {
    host.link.isDown = writes.some(({ key }) => key.startsWith("sessions/trash/"));
  };
  await host.service.deleteSession({ key: "main" }).catch(() => undefined);
  Object.assign(host.link, { isDown: false, after: undefined });
  expect(await host.snapshot("sessions/data/")).not.toEqual([]);
  await host.clock.advance(11_000);
  await expect.poll(() => host.snapshot("sessions/data/"), { timeout: 30_000 }).toEqual([]);
});

test.each([
  ["before", 0],
  ["after", 1],
])(
  "WF-17 files cut off just %s their message's commit are kept only if shown",
  async (when, kept) => {
    const host = await faultyHost({ morePorts: withJobs, runner: null });
    await host.service.patchSession({ key: "main" });
    host.link[when] = (writes) => {
      host.link.isDown = writes.some(({ key }) => key.includes("/attachment/"));
      if (host.link.isDown) throw outage();
    };
    const files = [{ path: import.meta.filename, name: "a.txt", mimeType: "text/plain" }];
    const waking = host.registry.port(sessionWakerPort).wake(MAIN, { ...REPORT, files });
    const failure = waking.catch((error) => error);
    await expect.poll(() => host.link.isDown, { timeout: 30_000 }).toBe(true);
    await host.clock.advance(32_000);
    expect(await failure).toMatchObject({ code: "STORE_UNAVAILABLE" });

    Object.assign(host.link, { isDown: false, [when]: undefined });
    await host.clock.advance(3_600_000);
    await expect.poll(() => host.snapshot("jobs/"), { timeout: 30_000 }).toEqual([]);
    expect([(await filesOf(host)).length, (await host.messages()).length]).toEqual([kept, kept]);
  },
);

test("WF-22 a replica whose disabled plugin drains late spares what was queued since elsewhere", async () => {
  const slow = await testHost({ morePorts: asReplica, start: false });
  const other = await testHost({ morePorts: asReplica, dir: slow.dir, clock: slow.clock });
  await slow.service.patchSession({ key: "main" });
  const old = await slow.load("p");
  await inject(old, "before");
  const hold = slow.registry.generation("p").hold("a slow call");
  const disabled = slow.registry.unload("p");
  await slow.clock.advance(1000);
  await inject(old, "while draining");
  await inject(await other.load("p"), "enabled again");
  await hold.release();
  await disabled;

  await other.ask("hello");
  expect(other.runner.turns.map(injected)).toEqual([["enabled again"]]);
});

test("WF-8 a replica that has yet to load a plugin leaves its injection for the next run", async () => {
  const early = await testHost({ morePorts: asReplica, start: false });
  const late = await testHost({ morePorts: asReplica, dir: early.dir, clock: early.clock });
  await early.service.patchSession({ key: "main" });
  await inject(await early.load("p"), "note");
  await late.ask("first");
  await late.load("p");
  await late.ask("second");
  expect(late.runner.turns.map(injected)).toEqual([[], ["note"]]);
});

test("WF-55 after a reset on another host, the next run waits until the old one has stopped", async () => {
  const first = await testHost();
  const stubborn = first.runner.pause({ deaf: true });
  await first.send("old", "old");
  await stubborn.started;
  const second = await testHost({ dir: first.dir, clock: first.clock, runner: first.runner });
  await second.service.resetSession({ key: "main" });
  await second.send("new", "new");
  await first.clock.advance(5000);
  expect(first.runner.turns).toHaveLength(1);
  stubborn.finish();
  expect((await second.service.wait("new")).status).toBe("ok");
});
