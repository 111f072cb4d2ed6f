import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { HoldfastError, type Json, type Store } from "@holdfast/registry-core";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import { storeReplicas } from "../src/index.js";
import { open } from "./support.js";

const eventually = (check: () => unknown) => vi.waitFor(check, { timeout: 20_000, interval: 10 });
const outage = () => new HoldfastError("STORE_UNAVAILABLE", "Down.", { retryable: true });

function newFile() {
  const directory = mkdtempSync(join(tmpdir(), "holdfast-replicas-"));
  onTestFinished(() => rmSync(directory, { recursive: true, force: true }));
  return join(directory, "store.db");
}

/** A replica on its own connection, whose commits can be made to fail. */
async function joinAt(file: string, overrides: Partial<Store> = {}) {
  const real = await open({ file });
  const faults = { isDown: false, losesAnswers: 0, refused: 0 };
  const commit: Store["commit"] = async (checks, writes) => {
    if (faults.isDown) {
      faults.refused += 1;
      throw outage();
    }
    const result = await real.commit(checks, writes);
    if (faults.losesAnswers-- > 0) throw outage();
    return result;
  };
  const logged: string[] = [];
  const replicas = storeReplicas({
    store: { ...real, commit, ...overrides },
    log: (_level, message) => void logged.push(message),
  });
  const heard: Json[] = [];
  replicas.subscribe("news", (message) => void heard.push(message));
  onTestFinished(() => replicas.close());
  await replicas.start();
  return { ...replicas, store: real, faults, logged, heard };
}

async function pair() {
  const file = newFile();
  return { file, a: await joinAt(file), b: await joinAt(file) };
}

describe("storeReplicas", () => {
  it("writes no message while it is alone", async () => {
    const a = await joinAt(newFile());
    a.publish("news", 1);
    expect(await a.ask("anyone", null)).toEqual([]);
    await a.close();
    expect(await a.store.count({ prefix: "replicas/mail/" })).toBe(0);
  });

  it("tells the others once and in order, in few records, and never itself", async () => {
    const { a, b } = await pair();
    const numbers = Array.from({ length: 2000 }, (_, index) => index);
    for (const number of numbers) a.publish("news", number);
    await eventually(() => expect(b.heard).toEqual(numbers));
    expect(a.heard).toEqual([]);
    expect(await a.store.count({ prefix: `replicas/mail/${a.id}/` })).toBeLessThan(5);
  });

  it("tells a newcomer nothing old, and reaches it without any notice", async () => {
    const { file, a, b } = await pair();
    a.publish("news", "old");
    await eventually(() => expect(b.heard).toEqual(["old"]));
    const c = await joinAt(file, { watch: () => () => {} });
    a.publish("news", "new");
    await eventually(() => expect(c.heard).toEqual(["new"]));
  });

  it("does not repeat a message whose commit seemed to fail", async () => {
    const { a, b } = await pair();
    a.faults.losesAnswers = 1;
    a.publish("news", 1);
    await eventually(() => expect(a.logged).toHaveLength(1));
    a.publish("news", 2);
    await eventually(() => expect(b.heard).toEqual([1, 2]));
  });

  it("keeps only the newest messages through an outage, and says so once", async () => {
    const { a, b } = await pair();
    a.faults.isDown = true;
    for (let index = 0; index < 40; index += 1) a.publish("news", [index, "x".repeat(1_000_000)]);
    await eventually(() => expect(a.faults.refused).toBeGreaterThan(2));
    a.faults.isDown = false;
    const heard = () => b.heard.map((message) => (message as number[])[0]);
    await eventually(() => expect(heard().at(-1)).toBe(39));
    expect(heard()).toEqual(Array.from({ length: 16 }, (_, index) => 24 + index));
    expect(a.logged).toEqual([
      expect.stringMatching(/have to wait/),
      expect.stringMatching(/^24 /),
    ]);
  });

  it("logs a message that is too large and a listener that throws, and goes on", async () => {
    const { a, b } = await pair();
    b.subscribe("news", () => {
      throw new Error("oops");
    });
    a.publish("news", "x".repeat(7 * 1024 * 1024));
    a.publish("news", 1);
    a.publish("news", 2);
    await eventually(() => expect(b.heard).toEqual([1, 2]));
    expect(a.logged).toEqual([expect.stringMatching(/larger than 6 MiB/)]);
    expect(b.logged[0]).toMatch(/oops/);
  });

  it("brings back answers, refusals and silence", async () => {
    const { file, a, b } = await pair();
    const c = await joinAt(file);
    b.answer("double", (number) => Number(number) * 2);
    b.answer("hang", () => new Promise(() => {}));
    c.answer("double", () => {
      throw new HoldfastError("NOT_TODAY", "No.");
    });
    expect(await a.ask("double", 4)).toEqual(
      expect.arrayContaining([
        { from: b.id, ok: true, value: 8 },
        { from: c.id, ok: false, code: "NOT_TODAY", message: "No." },
      ]),
    );
    expect(await a.ask("hang", 0, { to: c.id })).toMatchObject([{ code: "REPLICA_NO_HANDLER" }]);
    const silence = [{ code: "REPLICA_SILENT" }];
    expect(await a.ask("hang", 0, { to: b.id, timeoutMs: 20 })).toMatchObject(silence);
    expect(await a.ask("hang", 0, { to: "nobody", timeoutMs: 600_000 })).toMatchObject(silence);
  });

  it("rejects a question that cannot be written, and never asks it later", async () => {
    const { a, b } = await pair();
    const asked: Json[] = [];
    b.answer("do", (what) => asked.push(what));
    a.faults.isDown = true;
    await expect(a.ask("do", "first")).rejects.toMatchObject({ retryable: true });
    a.faults.isDown = false;
    await a.ask("do", "second");
    expect(asked).toEqual(["second"]);
  });

  it("reports a replica that leaves after its last message, and stops waiting for it", async () => {
    const { a, b } = await pair();
    a.onLeave((id) => void a.heard.push(id));
    b.answer("leave", () => {
      b.publish("news", "goodbye");
      void b.close();
      return new Promise(() => {});
    });
    const replies = await a.ask("leave", null, { timeoutMs: 600_000 });
    expect(replies).toMatchObject([{ code: "REPLICA_SILENT" }]);
    expect(a.heard).toEqual(["goodbye", b.id]);
    expect(await a.others()).toEqual([]);
  });

  it("gives a replica whose lease ran out a moment to come back", async () => {
    const a = await joinAt(newFile());
    const key = "replicas/members/far";
    await a.store.commit([], [{ type: "put", key, value: { machine: "elsewhere", pid: 1 } }]);
    expect(await a.others()).toEqual(["far"]);
    await a.store.commit([], [{ type: "delete", key }]);
    expect(await a.others()).toEqual(["far"]);
    await eventually(async () => expect(await a.others()).toEqual([]));
  });
});
