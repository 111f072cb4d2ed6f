import { once } from "node:events";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { manualClock } from "../../../test-support/clock.js";
import { filesWith, tempDir } from "../../../test-support/files.js";
import { put } from "../src/conformance-support.js";
import { storeJobs } from "../src/index.js";
import { CLAIM_TTL_MS } from "../src/jobs/attempt.js";
import { open, startChild } from "./support.js";

const PATIENCE = { timeout: 20_000, interval: 5 };

async function queue(file = ":memory:") {
  const clock = manualClock(Date.now());
  const store = await open({ file, clock });
  const logged: string[] = [];
  const jobs = storeJobs({ store, clock, log: (_, message) => void logged.push(message) });
  const writes = (id: string, runAt?: number) => jobs.writesFor("q", { id, payload: 0, runAt });
  const work = (handler) => {
    const worker = jobs.work("q", { concurrency: 1 }, handler);
    onTestFinished(() => worker.stop());
    return worker;
  };
  return { clock, store, jobs, logged, writes, work };
}

test("an idle worker has no timer, reads one page of a long queue, and leaves no record", async () => {
  const { clock, store, writes, work } = await queue();
  const handler = vi.fn(async () => undefined);
  work(handler);
  await store.commit([], writes("a", 5));
  await store.commit([], writes("a"));
  await vi.waitFor(async () => expect(await store.count({})).toBe(0), PATIENCE);
  await clock.advance(0);
  expect(clock.timerCount()).toBe(0);

  const list = vi.spyOn(store, "list");
  const later = Array.from({ length: 500 }, (_, n) => writes(`${n}`, clock.now() + 60_000));
  await store.commit([], later.flat());
  await clock.advance(0);
  await clock.advance(59_000);
  expect(list).toHaveBeenCalledOnce();
  expect(list.mock.calls[0][0].limit).toBeLessThan(100);
});

test("a job stays with its living process, and is taken up as a new attempt when that is killed", async () => {
  const file = join(tempDir(), "store.db");
  const { clock, store, writes, work } = await queue(file);
  await store.commit([], writes("a"));
  const { child, nextLine, exited } = startChild("hang-in-job", file);
  expect(await nextLine()).toBe("a");

  const attempts: number[] = [];
  work(async ({ attempt }) => void attempts.push(attempt));
  await clock.advance(3000);
  expect(attempts).toEqual([]);
  child.kill("SIGKILL");
  await exited;
  await clock.advance(1000);
  await vi.waitFor(() => expect(attempts).toEqual([2]), PATIENCE);
});

test("a worker that has lost its claim is aborted, and does not end the job", async () => {
  const { clock, store, writes, work } = await queue();
  await store.commit([], writes("a"));
  const reasons: string[] = [];
  work(async ({ signal }) => {
    await once(signal, "abort");
    reasons.push(signal.reason.code);
  });
  await clock.advance(0);
  await store.commit([], [put("jobs/q/lease/a", { machine: "elsewhere", pid: 1 })]);
  await clock.advance(CLAIM_TTL_MS);
  expect(reasons).toEqual(["LEASE_LOST"]);
  expect(await store.get("jobs/q/job/a")).toBeDefined();
});

test("a store that is down is logged and tried again, and bad input is refused", async () => {
  const { clock, store, jobs, writes, work, logged } = await queue();
  await store.commit([], writes("a"));
  vi.spyOn(store, "list").mockRejectedValueOnce(new Error("no route"));
  const handler = vi.fn(async () => undefined);
  work(handler);
  await clock.advance(1000);
  await vi.waitFor(() => expect(handler).toHaveBeenCalledOnce(), PATIENCE);
  expect(logged).toEqual([expect.stringContaining("no route")]);
  expect(() => writes("a", Number.NaN)).toThrow("runAt");
  expect(() => jobs.work("q", { concurrency: 0 }, handler)).toThrow("concurrency");
});

test("purge erases what was deleted from the file and its log, and keeps versions", async () => {
  const dir = tempDir();
  const store = await open({ file: join(dir, "store.db") });
  await store.commit([], [put("gone", "forget-me ".repeat(2000)), put("kept")]);
  const { version } = await store.commit([], [{ type: "delete", key: "gone" }]);
  const kept = await store.get("kept");
  expect(filesWith(dir, "forget-me")).not.toEqual([]);
  await store.purge();
  expect(filesWith(dir, "forget-me")).toEqual([]);
  expect(await store.get("kept")).toEqual(kept);
  expect(await store.commit([], [put("new")])).toEqual({ ok: true, version: version + 1 });
});
