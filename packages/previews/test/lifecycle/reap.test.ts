import { cpSync, existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { tempDir } from "../../../../test-support/files.js";
import { CONFIG, failure, HOUR, OPEN, previewHost, PULL } from "./support.js";

const keysOf = (previews) => previews.map(({ key }) => key).sort();

test("PV-15 PV-20 PV-33 close reaps at once, and then does nothing", async () => {
  const host = await previewHost();
  expect(await host.previews.close(PULL)).toEqual({ reaped: null, stale: false });
  expect(await host.store.count({ prefix: "previews/" })).toBe(0);
  const { id } = await host.previews.open(OPEN);
  await host.clock.advance(HOUR);
  const { reaped } = await host.previews.close({ ...PULL, repo: "Acme/Payments" });
  expect(reaped).toMatchObject({
    id,
    state: "reaped",
    reapReason: "closed",
    reapedAt: "2026-01-01T01:00:00.000Z",
    hoursRemaining: 0,
  });
  expect([...host.forks(), ...(await host.unfinished())]).toEqual([]);
  expect(await host.previews.close(PULL)).toEqual({ reaped: null, stale: false });
  expect(await failure(host.previews.get(PULL))).toMatchObject({ code: "PREVIEW_NOT_FOUND" });

  await host.clock.advance(7 * 24 * HOUR - 1);
  expect(await host.previews.list()).toMatchObject({ previews: [reaped], summary: { reaped: 1 } });
  await host.clock.advance(1);
  expect(await host.previews.list()).toMatchObject({ previews: [], summary: { reaped: 0 } });
});

test("PV-16 PV-17 PV-18 PV-19 sweep reaps what is closed, merged or expired", async () => {
  const host = await previewHost();
  for (const number of [1, 2, 3, 4]) await host.previews.open({ ...OPEN, number, ttlHours: 1 });
  const states = {
    "acme/payments#1": "closed",
    "ACME/payments#2": "MERGED",
    "acme/payments#3": "open",
    "acme/payments#9": "closed",
  };
  await host.clock.advance(HOUR - 1);
  const first = await host.previews.sweep({ states });
  expect(keysOf(first.reaped)).toEqual(["acme/payments#1", "acme/payments#2"]);
  expect(first).toMatchObject({ removed: 2, failed: [], reaped: [{ reapReason: "closed" }, {}] });
  expect(host.forks()).toHaveLength(2);

  await host.clock.advance(1);
  const second = await host.previews.sweep({ states });
  expect(keysOf(second.reaped)).toEqual(["acme/payments#3", "acme/payments#4"]);
  expect(second.reaped.map(({ reapReason }) => reapReason)).toEqual(["expired", "expired"]);
  expect([...host.forks(), ...(await host.unfinished())]).toEqual([]);

  for (const bad of [[], { "acme/payments#1": "shut" }, { 482: "closed" }]) {
    expect(await failure(host.previews.sweep({ states: bad }))).toMatchObject({ field: "states" });
  }
});

test("PV-19 a refresh that lands just before the reaping commit survives it", async () => {
  let meanwhile;
  const host = await previewHost({
    async beforeCommit(writes) {
      if (!writes.some(({ key }) => key.includes("/reaped/"))) return;
      meanwhile ??= await host.previews.open(OPEN);
    },
  });
  const { id, location } = await host.previews.open({ ...OPEN, ttlHours: 1 });
  await host.clock.advance(HOUR);
  expect(await host.previews.sweep()).toEqual({ reaped: [], removed: 0, failed: [] });
  expect(meanwhile).toMatchObject({ id, created: false, hoursRemaining: 72 });
  expect(host.forks()).toEqual([location]);
});

test("PV-20 a started host sweeps at once and periodically", async () => {
  const host = await previewHost({ config: { ...CONFIG, sweepMinutes: 30 } });
  await host.previews.open({ ...OPEN, number: 1, ttlHours: 1 });
  const { location } = await host.previews.open({ ...OPEN, number: 2, ttlHours: 1.5 });
  await host.clock.advance(HOUR);
  expect(host.forks()).toHaveLength(2);
  host.previews.start();
  await vi.waitFor(() => expect(host.forks()).toEqual([location]), 20_000);
  await host.clock.advance(HOUR / 2);
  await vi.waitFor(() => expect(host.forks()).toEqual([]), 20_000);
  await host.close();
  expect(host.clock.timerCount()).toBe(0);
});

test("PV-21 teardown needs no config, and spares the source and others' files", async () => {
  const first = await previewHost();
  const source = join(first.dir, "shop.sqlite");
  await first.previews.open(OPEN);
  const adHoc = await first.previews.open({ ...PULL, number: 2 }, { source });
  expect(adHoc.sourceYardId).toMatch(/^yard_[\da-f]{12}$/);
  await first.previews.open({ ...OPEN, sourceYardId: "theirs" }, { workspace: "other" });
  const stranger = join(first.forksDir, "notes.sqlite");
  cpSync(source, stranger);
  await first.close();

  const second = await previewHost({ dir: first.dir, clock: first.clock, config: {} });
  expect((await second.previews.close(PULL, { workspace: "other" })).reaped).not.toBeNull();
  await second.clock.advance(72 * HOUR);
  expect(await second.previews.sweep()).toMatchObject({ removed: 2, failed: [] });
  expect(second.forks()).toEqual([stranger]);
  expect(existsSync(source)).toBe(true);
});

test("PV-21 a copy of the data directory removes its own forks, not the original's", async () => {
  const original = await previewHost();
  const { location } = await original.previews.open(OPEN);
  await original.close();
  const dir = tempDir();
  cpSync(original.dir, dir, { recursive: true });
  const copy = await previewHost({ dir });
  expect([(await copy.previews.get(PULL)).location]).toEqual(copy.forks());
  await copy.previews.close(PULL);
  expect([copy.forks(), original.forks()]).toEqual([[], [location]]);
});

test("PV-24 PV-25 PV-26 PV-32 the list and its summary follow the clock", async () => {
  const { previews, clock } = await previewHost();
  const none = { live: 0, reaped: 0, expiringWithin24h: 0, oldestLiveKey: null };
  expect(await previews.list()).toEqual({ previews: [], summary: none });
  for (const [number, ttlHours] of [
    [9, 72],
    [5, 100],
    [4, 1],
    [3, 26],
    [2, 25.001],
  ]) {
    await previews.open({ ...OPEN, number, ttlHours });
    await clock.advance(HOUR / 2);
  }
  await previews.close({ ...PULL, number: 9 });
  await clock.advance(HOUR / 2);

  const listed = await previews.list();
  const hours = listed.previews.map(({ number, hoursRemaining }) => [number, hoursRemaining]);
  expect(hours).toEqual([
    [2, 24],
    [3, 24.5],
    [4, 0],
    [5, 97.5],
    [9, 0],
  ]);
  const summary = { live: 4, reaped: 1, expiringWithin24h: 1, oldestLiveKey: "acme/payments#5" };
  expect(listed.summary).toEqual(summary);
  await clock.advance(HOUR / 2);
  expect(await previews.status()).toEqual({ ...summary, expiringWithin24h: 3 });
  expect(await previews.status({ workspace: "other" })).toEqual(none);
});

test("PV-60 an event is ordered in the commit that acts on it", async () => {
  const { previews, forks } = await previewHost();
  await previews.close(PULL, { eventAt: 20 });
  for (const eventAt of [10, 20]) {
    expect(await failure(previews.open(OPEN, { eventAt }))).toMatchObject({ code: "EVENT_STALE" });
  }
  await previews.open(OPEN, { eventAt: 30 });
  expect(await previews.open(OPEN, { eventAt: 40 })).toMatchObject({ created: false });
  expect(await previews.close(PULL, { eventAt: 35 })).toEqual({ reaped: null, stale: true });
  expect(forks()).toHaveLength(1);
  expect((await previews.close(PULL, { eventAt: 40 })).reaped).not.toBeNull();
  expect(forks()).toEqual([]);
});
