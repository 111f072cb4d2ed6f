import { spawnSync } from "node:child_process";
import { HoldfastError, thisProcess } from "@holdfast/registry-core";
import { acquireLease, tryLease } from "@holdfast/registry-core/store-lease";
import { expect, test } from "vitest";
import { manualClock } from "../../../test-support/clock.js";
import { put } from "../src/conformance-support.js";
import { open } from "./support.js";

const TTL_MS = 3000;

async function leasing() {
  const clock = manualClock();
  const store = await open({ file: ":memory:", clock });
  const request = { store, clock, key: "lock", ttlMs: TTL_MS };
  const link = { isDown: false };
  const commit = (...args) =>
    link.isDown ? Promise.reject(new Error("no route")) : store.commit(...args);
  return { clock, store, request, link, remote: { ...request, store: { ...store, commit } } };
}

test("a lease has one holder, renews itself, and leaves no record or timer", async () => {
  const { clock, store, request } = await leasing();
  const racers = await Promise.all([1, 2, 3].map(() => tryLease(request)));
  const [lease, ...others] = racers.filter(Boolean);
  expect(others).toEqual([]);

  await clock.advance(10 * TTL_MS);
  expect([lease.isHeld(), await tryLease(request)]).toEqual([true, undefined]);
  expect(await lease.commit([], [put("a", 1)])).toMatchObject({ ok: true });
  expect(await lease.commit([{ key: "a", version: null }], [])).toEqual({
    ok: false,
    conflict: "a",
  });

  await lease.release();
  expect([lease.isHeld(), await store.get("lock"), clock.timerCount()]).toEqual([
    false,
    undefined,
    0,
  ]);
});

test("a waiter gets the lease at its release, unless it has left", async () => {
  const { clock, request } = await leasing();
  const first = await acquireLease(request);
  const leaving = new AbortController();
  const left = acquireLease(request, leaving.signal);
  const waiting = acquireLease(request);
  leaving.abort(new Error("left"));
  await expect(left).rejects.toThrow("left");
  await first.release();
  await (await waiting).release();
  expect(clock.timerCount()).toBe(0);
});

test("a short outage costs nothing; after a long one the old holder can write nothing", async () => {
  const { clock, store, request, remote, link } = await leasing();
  const old = await tryLease(remote);
  link.isDown = true;
  await clock.advance(TTL_MS / 2);
  link.isDown = false;
  await clock.advance(TTL_MS);
  expect(old.isHeld()).toBe(true);

  link.isDown = true;
  await clock.advance(TTL_MS);
  link.isDown = false;
  const next = await tryLease(request);
  expect([old.isHeld(), old.signal.aborted, next.isHeld()]).toEqual([false, true, true]);
  await expect(old.commit([], [put("a", 1)])).rejects.toMatchObject({ code: "LEASE_LOST" });
  await old.release();
  expect(await store.get("lock")).toBeDefined();
});

test("the fence stops a holder that does not yet know of its loss", async () => {
  const { store, request } = await leasing();
  const lease = await tryLease(request);
  await store.commit([], [put("lock", { machine: "elsewhere", pid: 1 })]);
  await expect(lease.commit([], [put("a", 1)])).rejects.toMatchObject({ code: "LEASE_LOST" });
  expect(await store.get("a")).toBeUndefined();
});

test("the lease of a dead process is free at once, unless it was on another machine", async () => {
  const { store, request } = await leasing();
  const { pid } = spawnSync("true");
  await store.commit([], [put("lock", { machine: "elsewhere", pid })]);
  expect(await tryLease(request)).toBeUndefined();
  await store.commit([], [put("lock", { ...thisProcess(), pid })]);
  const lease = await tryLease(request);
  expect(lease.isHeld()).toBe(true);
});

test("a renewal whose answer is lost keeps the lease, through most of a term's outage", async () => {
  const { clock, store, request } = await leasing();
  let fault;
  async function commit(...args) {
    if (fault === "down") throw new Error("no route");
    const result = await store.commit(...args);
    if (fault !== "lost answer") return result;
    fault = "down";
    throw new Error("no answer");
  }
  const lease = await tryLease({ ...request, store: { ...store, commit } });
  fault = "lost answer";
  await clock.advance(0.9 * TTL_MS);
  fault = undefined;
  expect(await lease.commit([], [put("a", 1)])).toMatchObject({ ok: true });
  await clock.advance(2 * TTL_MS);
  expect(lease.isHeld()).toBe(true);
  await lease.release();
  expect(await store.get("lock")).toBeUndefined();
});

test("a release that meets an outage frees the key once the store is back", async () => {
  const { clock, store, request } = await leasing();
  let isDown = false;
  const outage = new HoldfastError("STORE_UNAVAILABLE", "It is down.", { retryable: true });
  const commit = (...args) => (isDown ? Promise.reject(outage) : store.commit(...args));
  const lease = await tryLease({ ...request, store: { ...store, commit } });
  isDown = true;
  await lease.release();
  await clock.advance(TTL_MS / 10);
  isDown = false;
  await clock.advance(TTL_MS / 3);
  expect([await store.get("lock"), clock.timerCount()]).toEqual([undefined, 0]);
});
