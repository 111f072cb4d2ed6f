// The forks are real. The driver is only wrapped, to stop it at a chosen step.
import { deferred, HoldfastError } from "@holdfast/registry-core";
import { beforeEach, expect, onTestFinished, test, vi } from "vitest";
import { manualClock } from "../../../../test-support/clock.js";
import { CONFIG, failure, HOUR, OPEN, previewHost, PULL } from "./support.js";

const on = vi.hoisted(() => ({}));

vi.mock("../../src/lifecycle/drivers.js", async (original) => {
  const { loadDriver } = await original();
  return {
    async loadDriver(kind) {
      const driver = await loadDriver(kind);
      return {
        ...driver,
        async isFork(source) {
          await on.login?.(source);
          return driver.isFork(source);
        },
        async fork(source, request) {
          await on.starting?.(request);
          const built = await driver.fork(source, request);
          await on.built?.(request);
          return built;
        },
        async teardown(target) {
          await on.teardown?.(target);
          await driver.teardown(target);
        },
      };
    },
  };
});

beforeEach(() => {
  for (const step of Object.keys(on)) delete on[step];
});

const until = (check) => vi.waitFor(check, { timeout: 20_000, interval: 5 });

/** Stops everything that comes to `step`, until `release`. */
function stopAt(step: string) {
  const released = deferred();
  // Or else a test that fails would wait for its host to close.
  onTestFinished(() => released.resolve());
  const arrived = [];
  on[step] = (request) => {
    arrived.push(request);
    return released.promise;
  };
  const reachedBy = (count: number) => until(() => expect(arrived).toHaveLength(count));
  return { arrived, reachedBy, release: () => released.resolve(), fail: released.reject };
}

test("PV-8 the loser's finished fork is torn down, and it is given the winner", async () => {
  const host = await previewHost();
  const gate = stopAt("built");
  const racing = Promise.all([host.previews.open(OPEN), host.previews.open(OPEN)]);
  await gate.reachedBy(2);
  expect(host.forks()).toHaveLength(2);
  gate.release();
  const [a, b] = await racing;
  expect({ ...a, created: !a.created }).toEqual(b);
  expect(host.forks()).toEqual([a.location]);
  expect(await host.unfinished()).toEqual([]);
});

test("PV-22 the intent is stored before the fork, and a sweep spares a running build", async () => {
  const host = await previewHost();
  const gate = stopAt("starting");
  const opening = host.previews.open(OPEN);
  await gate.reachedBy(1);
  const { records } = await host.store.list({ prefix: "previews/unowned/", limit: 9 });
  expect(records).toHaveLength(1);
  expect(gate.arrived[0].target.name).toContain(records[0].value.name);
  await host.clock.advance(HOUR / 6);
  expect(await host.previews.sweep()).toEqual({ reaped: [], removed: 0, failed: [] });
  gate.release();
  expect(await opening).toMatchObject({ created: true, hoursRemaining: 72 });
});

test.each(["starting", "built"])(
  "PV-22 a build that stalls when %s never goes live",
  async (step) => {
    const stalled = await previewHost();
    const gate = stopAt(step);
    const opening = failure(stalled.previews.open(OPEN));
    await gate.reachedBy(1);
    const later = manualClock(stalled.clock.now() + HOUR);
    const other = await previewHost({ dir: stalled.dir, clock: later });
    expect(await other.previews.sweep()).toMatchObject({ removed: 1 });
    gate.release();
    expect((await opening).code).toBe("LEASE_LOST");
    expect(await other.previews.status()).toMatchObject({ live: 0 });
    expect([...other.forks(), ...(await other.unfinished())]).toEqual([]);
  },
);

test.each([
  ["starting", (previews) => previews.close(PULL)],
  ["built", (previews) => previews.close(PULL)],
  ["built", (previews) => previews.sweep({ states: { "acme/payments#482": "merged" } })],
])("PV-23 a fork is unreachable when %s, and closing discards it (%#)", async (step, close) => {
  const host = await previewHost();
  const gate = stopAt(step);
  const opening = failure(host.previews.open(OPEN));
  await gate.reachedBy(1);
  expect((await host.previews.list()).previews).toEqual([]);
  expect(await failure(host.previews.get(PULL))).toMatchObject({ code: "PREVIEW_NOT_FOUND" });
  await close(host.previews);
  await until(() => expect(gate.arrived[0].signal.aborted).toBe(true));
  gate.release();
  expect(await opening).toMatchObject({ code: "PREVIEW_CLOSED" });
  expect([...host.forks(), ...(await host.unfinished())]).toEqual([]);
});

test("PV-23 a close while the source is slow to let an open in discards that open", async () => {
  const host = await previewHost();
  const gate = stopAt("login");
  const opening = failure(host.previews.open(OPEN));
  await gate.reachedBy(1);
  await host.previews.close(PULL);
  gate.release();
  expect(await opening).toMatchObject({ code: "PREVIEW_CLOSED" });
  expect([...host.forks(), ...(await host.unfinished())]).toEqual([]);
});

test("PV-22 an open that dies before its login has worked leaves nothing to tear down", async () => {
  const stalled = await previewHost();
  const gate = stopAt("login");
  on.teardown = () => Promise.reject(new Error("no such server"));
  const opening = failure(
    stalled.previews.open(PULL, { source: `postgres://a:b@/c?host=${stalled.dir}` }),
  );
  await gate.reachedBy(1);
  const other = await previewHost({
    dir: stalled.dir,
    clock: manualClock(stalled.clock.now() + HOUR),
  });
  expect(await other.previews.sweep()).toMatchObject({ failed: [] });
  expect(await other.store.count({ prefix: "previews/unowned/" })).toBe(0);
  gate.fail(new HoldfastError("SOURCE_UNREADABLE", "No such server."));
  expect(await opening).toMatchObject({ code: "SOURCE_UNREADABLE" });
  expect(await other.unfinished()).toEqual([]);
});

test("PV-21 close reports a fork that is left, and only such a fork can be forgotten", async () => {
  const host = await previewHost();
  const { yardId, key, location } = await host.previews.open(OPEN);
  const other = await host.previews.open({ ...OPEN, number: 2 });
  expect(await failure(host.previews.forget(yardId))).toMatchObject({ code: "YARD_NOT_FOUND" });
  on.teardown = () => Promise.reject(new Error("gone"));
  expect((await host.previews.close(PULL)).failed).toEqual({ yardId, key, message: "gone" });
  await host.previews.close({ ...PULL, number: 2 });

  expect(await host.previews.forget(yardId)).toEqual({
    yardId,
    key,
    name: location,
    removed: false,
  });
  delete on.teardown;
  expect(await host.previews.forget(other.yardId)).toMatchObject({ removed: true });
  expect(await host.unfinished()).toEqual([]);
  expect(host.forks()).toEqual([location]);
});

test("PV-23 after a close and a new open, the earlier build stays discarded", async () => {
  const host = await previewHost();
  const gate = stopAt("built");
  const earlier = failure(host.previews.open(OPEN));
  await gate.reachedBy(1);
  await host.previews.close(PULL);
  const later = host.previews.open({ ...OPEN, sampleRate: 1 });
  await gate.reachedBy(2);
  gate.release();
  expect(await earlier).toMatchObject({ code: "PREVIEW_CLOSED" });
  expect(await later).toMatchObject({ created: true, sampleRate: 1 });
  expect(host.forks()).toEqual([(await later).location]);
});

test("PV-21 a teardown that fails or hangs holds up no other, and is tried again", async () => {
  const host = await previewHost();
  const opened = [];
  for (const number of [1, 2, 3]) opened.push(await host.previews.open({ ...OPEN, number }));
  const [failing, hanging] = opened;
  const answer = deferred();
  on.teardown = async ({ name }) => {
    if (name === failing.location) throw new Error("the disk is away");
    if (name === hanging.location) await answer.promise;
  };
  await host.clock.advance(72 * HOUR);
  const sweeping = host.previews.sweep();
  await until(() => expect(host.forks()).toHaveLength(2));
  answer.resolve();
  const failed = [{ yardId: failing.yardId, key: failing.key, message: "the disk is away" }];
  expect(await sweeping).toMatchObject({ removed: 2, failed });
  expect(host.logs.join()).toContain("the disk is away");
  expect(host.forks()).toEqual([failing.location]);

  delete on.teardown;
  expect(await host.previews.sweep()).toEqual({ reaped: [], removed: 1, failed: [] });
  expect([...host.forks(), ...(await host.unfinished())]).toEqual([]);
});

test("PV-21 a failed build keeps its own error when its teardown fails too", async () => {
  const host = await previewHost();
  on.built = () => Promise.reject(new HoldfastError("DISK_FULL", "The disk is full."));
  on.teardown = () => Promise.reject(new Error("busy"));
  expect(await failure(host.previews.open(OPEN))).toMatchObject({ code: "DISK_FULL" });
  expect(host.forks()).toHaveLength(1);
  delete on.teardown;
  await host.previews.sweep();
  expect([...host.forks(), ...(await host.unfinished())]).toEqual([]);
});

test("a fork stays if the commit that made it live only seemed to fail", async () => {
  const host = await previewHost({
    afterCommit(writes) {
      if (writes.some(({ key }) => key.includes("/live/"))) throw new Error("connection reset");
    },
  });
  expect((await failure(host.previews.open(OPEN))).message).toBe("connection reset");
  expect(host.forks()).toEqual([(await host.previews.get(PULL)).location]);
});

test("only so many forks are built at once, and a waiting one can be closed", async () => {
  const host = await previewHost({ config: { ...CONFIG, maxConcurrentForks: 1 } });
  const gate = stopAt("starting");
  const first = host.previews.open({ ...OPEN, number: 1 });
  await gate.reachedBy(1);
  const closed = failure(host.previews.open(OPEN));
  const last = host.previews.open({ ...OPEN, number: 3 });
  await until(async () => expect(await host.store.count({ prefix: "previews/pulls/" })).toBe(3));
  await host.previews.close(PULL);
  expect(await closed).toMatchObject({ code: "PREVIEW_CLOSED" });
  expect(gate.arrived).toHaveLength(1);
  gate.release();
  await Promise.all([first, last]);
  expect(host.forks()).toHaveLength(2);
});

test("a caller's cancellation in mid-build leaves nothing", async () => {
  const host = await previewHost();
  const leaving = new AbortController();
  const onProgress = ({ phase }) => phase === "copying" && leaving.abort();
  const error = await failure(host.previews.open(OPEN, { signal: leaving.signal, onProgress }));
  expect(error).toMatchObject({ code: "CANCELLED" });
  expect([...host.forks(), ...(await host.unfinished())]).toEqual([]);
});

test("shutdown cancels running and waiting builds, and leaves nothing", async () => {
  const host = await previewHost();
  const gate = stopAt("built");
  const opens = [1, 2, 3].map((number) => failure(host.previews.open({ ...OPEN, number })));
  await gate.reachedBy(2);
  gate.arrived[0].signal.addEventListener("abort", gate.release);
  expect(await host.close()).toEqual({ pending: [], failures: [] });
  expect(host.forks()).toEqual([]);
  for (const error of [...(await Promise.all(opens)), await failure(host.previews.list())]) {
    expect(error).toMatchObject({ code: "HOST_CLOSING", retryable: true });
  }
  const next = await previewHost({ dir: host.dir });
  expect(await next.store.count({ prefix: "previews/" })).toBe(0);
});
