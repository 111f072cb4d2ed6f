import { expect, test, vi } from "vitest";

import { planFork, runFork } from "../../src/fork/run.js";
import type { ForkProgress } from "../../src/fork/types.js";
import { fork, link, numbered, requestOf, snapshotOf, table, writerOf } from "./memory-database.js";

const emailOf = (id: number) => `person${id}@mail.example`;
const text = (name: string) => ({ name, kind: "text", type: "text", nullable: true }) as const;
const integer = (name: string) => ({ ...text(name), kind: "integer", nullable: false }) as const;
const shop = [
  table(
    "users",
    "id",
    numbered(100, (id) => ({ email: emailOf(id) })),
    {
      columns: [integer("id"), text("email")],
    },
  ),
  table(
    "orders",
    "id",
    numbered(200, (id) => ({ user: 1 + (id % 100), note: `To ${emailOf(7)}` })),
    {
      columns: [integer("id"), integer("user"), text("note")],
      foreignKeys: [link("user", "users")],
    },
  ),
];
const REDACTING = { redact: ["email"], redactIsDefault: false };

test("PV-54 a dry run gives the fork's own report", async () => {
  const { tables, warnings, rows } = await fork(shop, REDACTING);
  expect(await planFork(snapshotOf(shop), requestOf(REDACTING))).toEqual({ tables, warnings });
  const kept = rows.users!.length;
  expect(tables[0]).toEqual({
    table: "users",
    mode: "drawn",
    source: 100,
    drawn: kept,
    added: 0,
    dropped: 0,
    nulled: 0,
    kept,
    redactions: [{ column: "email", action: "null" }],
  });
});

test("PV-43 the writer receives only redacted rows, even when the value's table is excluded", async () => {
  const unlinked = [shop[0]!, { ...shop[1]!, foreignKeys: [] }];
  for (const exclude of [[], ["users"]]) {
    const { rows } = await fork(unlinked, { ...REDACTING, settings: { exclude } });
    expect(rows.orders!.length).toBeGreaterThan(0);
    expect(JSON.stringify(rows)).not.toContain("@mail.example");
  }
});

test("PV-53 values that nothing changes are never handed to the engine", async () => {
  const { writer } = writerOf(shop);
  const copy = vi.spyOn(writer, "copy");
  await runFork(snapshotOf(shop), requestOf(REDACTING), async () => writer);
  expect(copy.mock.calls.map(([{ columns }]) => columns)).toEqual([["email"], ["note"]]);
});

test("nothing is made for a request that does not fit the source", async () => {
  const createWriter = vi.fn();
  const request = requestOf({ ...REDACTING, redact: ["emial"] });
  await expect(runFork(snapshotOf(shop), request, createWriter)).rejects.toThrow("emial");
  expect(createWriter).not.toHaveBeenCalled();
});

test.each([99, 101])(
  "PV-45 a scan of 100 rows where %d were counted fails the fork",
  async (rows) => {
    await expect(fork([{ ...shop[0]!, rows }])).rejects.toMatchObject({ code: "SOURCE_CHANGED" });
  },
);

test("progress goes through the phases, and each ends at its total", async () => {
  const last = new Map<string, ForkProgress>();
  const onProgress = (progress: ForkProgress) => void last.set(progress.phase, progress);
  const { rows } = await fork(shop, { ...REDACTING, onProgress });
  expect([...last.keys()]).toEqual(["gathering", "sampling", "copying", "finishing"]);
  for (const { done, total } of last.values()) expect(done).toBe(total);
  expect(last.get("copying")!.total).toBe(rows.users!.length + rows.orders!.length);
});

test.each(["gathering", "sampling", "copying"])("cancelling stops %s at once", async (phase) => {
  const controller = new AbortController();
  const reason = new Error("closed meanwhile");
  let reportsAfter = 0;
  const onProgress = (progress: ForkProgress) => {
    if (controller.signal.aborted) reportsAfter++;
    else if (progress.phase === phase && progress.done > 0) controller.abort(reason);
  };
  const request = { ...REDACTING, signal: controller.signal, onProgress };
  await expect(fork(shop, request)).rejects.toBe(reason);
  expect(reportsAfter).toBe(0);
});

test("other work runs while a driver that never waits is being read", async () => {
  let time = 0;
  const clock = vi.spyOn(performance, "now").mockImplementation(() => (time += 10));
  const order: string[] = [];
  setImmediate(() => order.push("other work"));
  await fork(shop).finally(() => clock.mockRestore());
  order.push("forked");
  expect(order).toEqual(["other work", "forked"]);
});
