import { existsSync, readFileSync } from "node:fs";
import { basename, join } from "node:path";
import { HoldfastError } from "@holdfast/registry-core";
import { expect, test } from "vitest";
import { eventually } from "../../../../test-support/holdfast.js";
import { provider } from "../providers.js";
import { DELIVERED, gate, IN_MAIN, settle, toolHost } from "./support.js";

const FIXTURE = JSON.parse(
  readFileSync(new URL("fixtures/records-1.json", import.meta.url), "utf8"),
);
const DETACH = { detach: true };

test("MG-46 a failed delivery keeps the files, and a retry calls no provider and delivers once", async () => {
  let isDown = true;
  const paint = provider("image", "a");
  const host = await toolHost([paint], {
    beforeWake: () => isDown && Promise.reject(new Error("the session is busy")),
  });
  const { taskId } = await host.use("image", {}, IN_MAIN);
  const delivery = { status: "failed", error: "the session is busy" };
  const { files } = await host.until(taskId, { status: "succeeded", delivery });
  expect(existsSync(files[0].path)).toBe(true);

  isDown = false;
  expect(await host.call("media.tasks.redeliver", { taskId })).toMatchObject(DELIVERED);
  await host.call("media.tasks.redeliver", { taskId });
  expect([host.reports.length, paint.requests.length]).toEqual([1, 1]);
});

test("MG-46 a job repeats a delivery that failed retryably, and then leaves the queue", async () => {
  const busy = new HoldfastError("SESSION_BUSY", "The queue is full.", { retryable: true });
  let attempts = 0;
  const beforeWake = () => ++attempts < 3 && Promise.reject(busy);
  const host = await toolHost([provider("image", "a")], { withJobs: true, beforeWake });
  await host.service.recoverTasks();
  const { taskId } = await host.use("image", {}, IN_MAIN);
  await eventually(async () => {
    await host.clock.advance(1000);
    expect(await host.store.count({ prefix: "jobs/" })).toBe(0);
  });
  expect(await host.task(taskId)).toMatchObject(DELIVERED);
  expect([attempts, host.reports.length]).toEqual([3, 1]);
});

test("MG-46 a second host on the store leaves a long task running, and can cancel it", async () => {
  const working = gate();
  const host = await toolHost([provider("image", "a", { work: working.pass })]);
  const { taskId } = await host.use("image", DETACH);
  const { signal } = await working.reached;
  await host.clock.advance(100_000);

  const other = await toolHost([], { dir: host.dir, clock: host.clock });
  await other.service.recoverTasks();
  expect(await other.tasks()).toMatchObject([{ status: "running" }]);
  const cancelled = other.call("media.tasks.cancel", { taskId });
  await eventually(async () => {
    await host.clock.advance(100);
    expect(signal.aborted).toBe(true);
  });
  await host.until(taskId, { status: "cancelled" });
  await host.clock.advance(5000);
  expect(await cancelled).toMatchObject({ status: "cancelled" });
  working.open();
});

test("MG-46 the first format keeps opening, and another machine's task ends with its lease", async () => {
  const host = await toolHost();
  await host.store.commit(
    [],
    FIXTURE.map((record) => ({ type: "put", ...record })),
  );
  await host.service.recoverTasks();
  const { digest: _digest, files, ...video } = FIXTURE[0].value;
  const path = join(host.dir, "media", files[0].mediaId);
  expect(await host.tasks()).toMatchObject([
    { status: "running", progress: { fraction: 0.5 } },
    { ...video, ...DELIVERED, files: [{ path, size: 1 }, files[1]] },
  ]);
  expect((await host.call("media.tasks.list", IN_MAIN)).tasks).toMatchObject([{ kind: "video" }]);
  await host.clock.advance(30_000);
  // From the store, since asking the host would also end it.
  const { records } = await host.store.list({ prefix: "media/task/", limit: 1, reverse: true });
  expect(records[0].value.status).toBe("interrupted");
});

test("MG-46 a success whose commit's answer is lost in an outage keeps its file, and is told once", async () => {
  const outage = new HoldfastError("STORE_UNAVAILABLE", "It is down.", { retryable: true });
  const link = { isDown: false, wasCut: false };
  const wrapStore = (store) => ({
    ...store,
    get: (key) => (link.isDown ? Promise.reject(outage) : store.get(key)),
    async commit(checks, writes) {
      if (link.isDown) throw outage;
      const result = await store.commit(checks, writes);
      if (link.wasCut || !writes.some(({ value }) => value?.status === "succeeded")) return result;
      link.isDown = link.wasCut = true;
      throw outage;
    },
  });
  const host = await toolHost([provider("image", "a")], { wrapStore });
  const { taskId } = await host.use("image", {}, IN_MAIN);
  await eventually(() => expect(link.isDown).toBe(true));
  await host.clock.advance(15_000);
  await expect(host.call("media.tasks.cancel", { taskId })).rejects.toBe(outage);
  link.isDown = false;
  await host.clock.advance(1000);
  await host.until(taskId, { status: "succeeded", ...DELIVERED });
  expect([host.savedFiles().length, host.reports.length]).toEqual([1, 1]);
});

test("MG-46 a file whose host stopped before recording it is deleted, and saved anew if it goes on", async () => {
  const saved = gate();
  const host = await toolHost([provider("image", "a")], { afterSave: saved.pass });
  const { taskId } = await host.use("image", {}, IN_MAIN);
  await saved.reached;
  expect(host.savedFiles()).toHaveLength(1);
  await host.store.commit([], [{ type: "delete", key: `media/lease/${taskId}` }]);
  const other = await toolHost([], { dir: host.dir, clock: host.clock });
  await other.service.recoverTasks();
  expect(await other.task(taskId)).toMatchObject({ status: "interrupted", files: [] });
  expect([host.savedFiles(), await host.store.count({ prefix: "media/open/" })]).toEqual([[], 0]);

  saved.open();
  const { files } = await other.until(taskId, { status: "succeeded", ...DELIVERED });
  expect(host.savedFiles()).toEqual([basename(files[0].path)]);
});

test("MG-46 a host that goes on with a task that was deleted meanwhile keeps no file", async () => {
  const working = gate();
  const host = await toolHost([provider("image", "a", { work: working.pass })]);
  const { taskId } = await host.use("image", DETACH);
  await working.reached;
  await host.store.commit([], [{ type: "delete", key: `media/lease/${taskId}` }]);
  const other = await toolHost([], { dir: host.dir, clock: host.clock });
  await other.call("media.tasks.delete", { taskId });
  working.open();
  await host.service.tasksEnded();
  expect([host.log, host.savedFiles()]).toEqual([["saved", "deleted"], []]);
});

test("deleting refuses a running task, and removes an ended one with its files", async () => {
  const working = gate();
  const host = await toolHost([provider("image", "a", { work: working.pass })]);
  const { taskId } = await host.use("image", {}, IN_MAIN);
  await expect(host.call("media.tasks.delete", { taskId })).rejects.toThrow(/still running/);
  working.open();
  await host.until(taskId, DELIVERED);
  await host.call("media.tasks.delete", { taskId });
  await host.clock.advance(120_000);
  expect([host.savedFiles(), await host.store.count({ prefix: "media/" })]).toEqual([[], 0]);
  await expect(host.task(taskId)).rejects.toThrow(/no media task/);
});

test("a seventeenth running task is refused, and tasks are paged newest first", async () => {
  const working = gate();
  const host = await toolHost([provider("image", "a", { work: working.pass })]);
  const ids = [];
  for (let count = 0; count < 16; count++) ids.unshift((await host.use("image", DETACH)).taskId);
  await expect(host.use("image", DETACH)).rejects.toThrow(/16 media tasks are running/);

  const first = await host.call("media.tasks.list", { limit: 10 });
  const rest = await host.call("media.tasks.list", { limit: 10, cursor: first.cursor });
  expect([...first.tasks, ...rest.tasks].map(({ taskId }) => taskId)).toEqual(ids);
  await host.call("media.tasks.cancel", { taskId: ids[0] });
  expect(await host.use("image", DETACH)).toMatchObject({ status: "started" });
  working.open();
});

test("past a thousand records the oldest is forgotten, and its file stays", async () => {
  const host = await toolHost([provider("image", "a")]);
  const oldest = await host.use("image");
  const { value } = await host.store.get(`media/task/${oldest.taskId}`);
  const copies = Array.from({ length: 999 }, (_, index) => `${oldest.taskId}-${index}`);
  const put = (taskId) => ({
    type: "put",
    key: `media/task/${taskId}`,
    value: { ...value, taskId },
  });
  await host.store.commit([], copies.map(put));
  await host.use("image");
  await eventually(() => expect(host.task(oldest.taskId)).rejects.toThrow(/no media task/));
  expect(await host.store.count({ prefix: "media/task/" })).toBe(1000);
  expect(existsSync(oldest.paths[0])).toBe(true);
});

test("a flood of progress is one event, and a waiting caller that leaves cancels its task", async () => {
  const working = gate();
  const host = await toolHost([provider("image", "a", { work: working.pass })]);
  const caller = new AbortController();
  const result = host.use("image", {}, { signal: caller.signal });
  const { onProgress } = await working.reached;
  await settle();
  const events = [];
  host.registry.onBroadcast(({ event, payload }) => event === "media.task" && events.push(payload));
  for (let step = 1; step <= 1000; step++) onProgress({ fraction: step / 1000 });
  await host.clock.advance(1000);
  const [{ taskId, progress }] = await host.tasks();
  expect([events, progress]).toEqual([[{ taskId }], { fraction: 1 }]);

  caller.abort();
  await expect(result).rejects.toMatchObject({ code: "CANCELLED" });
  await host.until(taskId, { status: "cancelled" });
  working.open();
});

test("a cancellation during the saving leaves no file", async () => {
  const saving = gate();
  const host = await toolHost([provider("image", "a")], { beforeSave: saving.pass });
  const { taskId } = await host.use("image", DETACH);
  await saving.reached;
  const cancelled = host.call("media.tasks.cancel", { taskId });
  saving.open();
  expect(await cancelled).toMatchObject({ status: "cancelled", files: [] });
  expect(host.savedFiles()).toEqual([]);
});
