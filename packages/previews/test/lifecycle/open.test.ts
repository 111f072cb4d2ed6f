import { readFileSync, renameSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { CONFIG, failure, HOUR, OPEN, previewHost, PULL, rowsOf } from "./support.js";

test("PV-1 PV-2 open forks the source and records the preview", async () => {
  const host = await previewHost();
  const opened = await host.previews.open({ ...OPEN, redact: ["email"], sampleRate: 1 });
  const preview = {
    ...OPEN,
    id: expect.stringMatching(/^prev_[\da-f]+$/),
    key: "acme/payments#482",
    yardId: expect.stringMatching(/^yard_[\da-f]+$/),
    state: "live",
    createdAt: "2026-01-01T00:00:00.000Z",
    expiresAt: "2026-01-04T00:00:00.000Z",
    redacted: ["email"],
    sampleRate: 1,
    hoursRemaining: 72,
  };
  expect(opened).toMatchObject({ ...preview, created: true, tables: [{ source: 400, kept: 400 }] });
  expect((await host.previews.list()).previews).toEqual([preview]);
  expect(rowsOf(opened.location).map(({ email }) => email)).toEqual(Array(400).fill(null));
  expect(await host.previews.get(PULL)).toEqual({ ...opened, created: undefined });
  expect(host.forks()).toEqual([opened.location]);
  expect(await host.unfinished()).toEqual([]);
});

test("PV-3 PV-4 by default a quarter is sampled, without participantDids", async () => {
  const { previews } = await previewHost();
  const opened = await previews.open(OPEN);
  expect(opened).toMatchObject({ redacted: ["participantDids"], sampleRate: 0.25 });
  const rows = rowsOf(opened.location);
  expect(rows.length).toBeGreaterThan(70);
  expect(rows.length).toBeLessThan(130);
  expect(rows.filter((row) => row.participantDids !== null || row.email === null)).toEqual([]);
});

test("PV-35 the named field never reaches the fork's file, and the others do", async () => {
  const { previews } = await previewHost();
  const bytes = readFileSync((await previews.open({ ...OPEN, sampleRate: 1 })).location);
  expect([bytes.includes("did:key:"), bytes.includes("person7@example.com")]).toEqual([
    false,
    true,
  ]);
});

test("PV-5 PV-6 a fork is an ephemeral Yard, and only an ordinary one is promoted", async () => {
  const host = await previewHost();
  const { yards } = host.previews;
  expect(await failure(host.previews.open(PULL))).toMatchObject({ field: "sourceYardId" });
  const { yardId, location } = await host.previews.open(OPEN);
  await yards.promote("copy");
  expect(await failure(yards.promote(yardId))).toMatchObject({ code: "YARD_EPHEMERAL" });
  expect(await failure(yards.promote("theirs"))).toMatchObject({ code: "YARD_NOT_FOUND" });
  expect(await yards.list()).toEqual([
    { id: "shop", workspace: "default", ephemeral: false, primary: false },
    { id: "copy", workspace: "default", ephemeral: false, primary: true },
    { id: yardId, workspace: "default", ephemeral: true, primary: false },
  ]);
  expect(await host.previews.open({ ...PULL, number: 1 })).toMatchObject({ sourceYardId: "copy" });

  await host.registry.updateConfig({ previews: { yards: { renamed: { source: location } } } });
  expect(await failure(yards.promote("renamed"))).toMatchObject({ code: "YARD_EPHEMERAL" });
});

test("PV-7 PV-12 PV-14 a second open, in any letter case, only refreshes the deadline", async () => {
  const host = await previewHost();
  const first = await host.previews.open(OPEN);
  await host.clock.advance(10 * HOUR);
  renameSync(join(host.dir, "shop.sqlite"), join(host.dir, "away"));
  const second = await host.previews.open({ ...OPEN, repo: " ACME/Payments ", ttlHours: 2 });
  const expiresAt = "2026-01-01T12:00:00.000Z";
  expect(second).toEqual({ ...first, created: false, expiresAt, hoursRemaining: 2 });
  expect(host.forks()).toEqual([first.location]);
});

test("PV-9 PV-10 PV-11 PV-12 every TTL gives a deadline, of at most 14 days", async () => {
  const { previews } = await previewHost();
  const hoursFor = async (ttlHours) => (await previews.open({ ...OPEN, ttlHours })).hoursRemaining;
  for (const invalid of [undefined, null, 0, -1, NaN, Infinity, "5", {}]) {
    expect(await hoursFor(invalid)).toBe(72);
  }
  expect([await hoursFor(0.5), await hoursFor(336), await hoursFor(1e300)]).toEqual([
    0.5, 336, 336,
  ]);
});

test("PV-13 a refresh keeps the settings and says so; a reaped key gets a new preview", async () => {
  const { previews } = await previewHost();
  const first = await previews.open(OPEN);
  const other = { ...PULL, sourceYardId: "copy", redact: ["email"], sampleRate: 1 };
  const { warnings, ...second } = await previews.open(other);
  expect(first).toMatchObject({ ...second, created: true });
  expect(warnings[0]).toMatch(/source shop.*sample rate 0.25.*redaction of participantDids/);

  await previews.close(PULL);
  const third = await previews.open(other);
  expect(third).toMatchObject({ created: true, sourceYardId: "copy", sampleRate: 1 });
  expect(third.id).not.toBe(first.id);
  expect(third.yardId).not.toBe(first.yardId);
});

test("PV-14 bad input is refused by name, and leaves nothing", async () => {
  const host = await previewHost();
  const mistakes = {
    repo: ["", "  ", "a#b", 5, undefined, "a\nb", "x".repeat(201)],
    number: [0, -1, 1.5, "482", NaN, 2 ** 53],
    sampleRate: [0, -0.1, 1.01, NaN, "0.5", null],
    redact: [[], [""], "email", [1], null],
    sourceYardId: ["", 7],
    redacted: [["email"]],
    source: [join(host.dir, "shop.sqlite")],
  };
  for (const [field, values] of Object.entries(mistakes)) {
    for (const value of values) {
      const error = await failure(host.previews.open({ ...OPEN, [field]: value }));
      expect(error).toMatchObject({ code: "INVALID_INPUT", field });
    }
  }
  const misspelt = await failure(host.previews.open({ ...OPEN, redact: ["emial"] }));
  expect(misspelt).toMatchObject({
    code: "INVALID_INPUT",
    message: expect.stringContaining("emial"),
  });
  const missing = await failure(host.previews.open(PULL, { source: join(host.dir, "no.db") }));
  expect(missing.message).toContain("no.db");
  expect([...host.forks(), ...(await host.unfinished())]).toEqual([]);
});

test("PV-14 a fork is no source: by id, path or link, nor for a refresh or a dry run", async () => {
  const host = await previewHost();
  const { yardId, location } = await host.previews.open(OPEN);
  const link = join(host.dir, "link.db");
  symlinkSync(location, link);
  const next = { ...PULL, number: 2 };
  for (const attempt of [
    () => host.previews.open({ ...next, sourceYardId: yardId }),
    () => host.previews.open(next, { source: location }),
    () => host.previews.open(next, { source: link }),
    () => host.previews.open(PULL, { source: location }),
    () => host.previews.plan(next, { source: location }),
  ]) {
    const error = await failure(attempt());
    expect([error.code, error.message]).toEqual(["INVALID_INPUT", expect.stringMatching(/ephem/)]);
  }
  expect(host.forks()).toEqual([location]);
});

test("a dry run reports what open then does, and makes nothing", async () => {
  const host = await previewHost();
  const plan = await host.previews.plan(OPEN);
  expect(await host.store.count({ prefix: "previews/" })).toBe(0);
  expect(host.forks()).toEqual([]);
  expect(await host.previews.open(OPEN)).toMatchObject(plan);
});

test("a Yard's settings reach the fork", async () => {
  const host = await previewHost({
    config: { yards: { shop: { ...CONFIG.yards.shop, keepAll: ["people"] } } },
  });
  expect(rowsOf((await host.previews.open(OPEN)).location)).toHaveLength(400);
});

test("PV-30 each fork is metered once under yards.instances", async () => {
  const { previews } = await previewHost();
  const reading = { meter: "yards.instances", workspace: "default" };
  await Promise.all([1, 1, 2, 3].map((number) => previews.open({ ...OPEN, number })));
  await failure(previews.open({ ...OPEN, redact: ["emial"] }));
  expect(await previews.yards.usage()).toEqual({ ...reading, current: 5, created: 3 });
  await previews.close({ ...PULL, number: 1 });
  expect(await previews.yards.usage()).toEqual({ ...reading, current: 4, created: 3 });
  const theirs = await previews.yards.usage({ workspace: "other" });
  expect(theirs).toMatchObject({ current: 1, created: 0 });
});
