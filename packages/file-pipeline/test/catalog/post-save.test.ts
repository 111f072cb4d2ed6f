import { once } from "node:events";
import { PluginError } from "@holdfast/instance-services/plugin";
import { expect, test } from "vitest";
import { manualClock } from "../../../../test-support/clock.js";
import { codeOf, fileHost, gate, until } from "./support.js";

const postSave = ["first", "second"];
const failing = (retryable) => () => Promise.reject(new PluginError("NETWORK", "Down.", retryable));
const verdict = (value) => () => ({ disposition: { value } });

test("IS-6 FP-18 FP-54 a failed run commits its accepted results, and only the lists it set", async () => {
  const second = gate();
  const host = await fileHost({ postSave });
  const { files } = host;
  const kept = await files.tags.create("ada", { name: "kept" });
  const gone = await files.tags.create("ada", { name: "gone" });
  const album = await files.collections.create("ada", { name: "album" });
  host.on.first = () => ({ organization: { tagIds: [kept.id, gone.id] }, details: { score: 3 } });
  host.on.second = () => second.wait().then(failing(false));
  const file = await host.upload("a");
  await second.reached;
  expect(await files.get("ada", file.id)).toMatchObject({ tags: [], processing: { results: [] } });
  await files.tags.delete("ada", gone.id);
  await files.organize("ada", file.id, { collectionIds: [album.id] });
  second.open();
  expect(await host.reaches(file, "failed")).toMatchObject({
    tags: [{ name: "kept" }],
    collections: [{ name: "album" }],
    processing: {
      results: [{ stepId: "first", pluginId: "test.steps", details: { score: 3 } }],
      error: { code: "PLUGIN_NETWORK" },
    },
  });
});

test("FP-54 a deletion during the run wins", async () => {
  const running = gate();
  const host = await fileHost({ postSave, on: { first: running.wait } });
  const file = await host.upload("a");
  await running.reached;
  await host.files.delete("ada", file.id);
  running.open();
  await host.idle();
  expect(await codeOf(host.files.get("ada", file.id))).toBe("NOT_FOUND");
  expect(await host.stored()).toEqual([]);
});

test("FP-55 block keeps the bytes and denies access, until a whole run passes", async () => {
  const host = await fileHost({ postSave, on: { first: verdict("block") } });
  const file = await host.reaches(await host.upload("a"), "done");
  expect(await codeOf(host.download(file))).toBe("FORBIDDEN");
  expect(await host.stored()).toEqual(["a"]);

  host.on.first = failing(false);
  await host.files.retry("ada", file.id);
  expect((await host.reaches(file, "failed")).blocked).toBe(true);
  delete host.on.first;
  await host.files.retry("ada", file.id);
  await host.reaches(file, "done");
  expect(await host.download(file)).toBe("a");
});

test("FP-55 delete removes the file and its bytes", async () => {
  const host = await fileHost({ postSave, on: { first: verdict("delete") } });
  const file = await host.upload("a");
  await host.idle();
  expect(await codeOf(host.download(file))).toBe("NOT_FOUND");
  expect(await host.stored()).toEqual([]);
});

test("FP-56 a run restarts after 2^attempts seconds, five times, with the same operationIds", async () => {
  const clock = manualClock();
  const calls: string[] = [];
  const on = {
    first: ({ operationId }) => void calls.push(operationId),
    second: ({ operationId }) => calls.push(operationId) && failing(true)(),
  };
  const host = await fileHost({ postSave, on, clock });
  const file = await host.upload("a");
  for (const attempt of [1, 2, 3, 4]) {
    await host.reaches(file, "retrying", attempt);
    await host.idle(false);
    await clock.advance(2 ** attempt * 1000 - 1);
    await host.idle(false);
    expect(calls).toHaveLength(2 * attempt);
    await clock.advance(1);
  }
  await host.reaches(file, "failed", 5);
  await host.idle();
  expect(calls).toEqual(Array(5).fill(calls.slice(0, 2)).flat());
  expect(calls[0]).not.toBe(calls[1]);

  await host.files.retry("ada", file.id);
  await host.reaches(file, "retrying", 1);
  expect(new Set(calls).size).toBe(4);
});

test.each([
  ["an invalid result", { first: () => ({ unknown: 1 }) }],
  ["a PluginError that is not retryable", { first: failing(false) }],
  ["a disposition other than pass", { first: verdict("block"), second: failing(true) }],
])("FP-56 there is no retry after %s", async (_, on) => {
  const host = await fileHost({ postSave, on });
  const { id } = await host.upload("a");
  await host.idle();
  const { processing } = await host.files.get("ada", id);
  expect(processing).toMatchObject({ status: "failed", attempts: 1 });
});

test("IS-58 a run is aborted after 120 s, and tried again", async () => {
  const clock = manualClock();
  let signal;
  const first = (_input, context) => once((signal = context.signal), "abort").then(failing(true));
  const host = await fileHost({ postSave, on: { first }, clock });
  const file = await host.upload("a");
  await until(() => expect(signal).toBeDefined());
  await clock.advance(119_999);
  expect(signal.aborted).toBe(false);
  await clock.advance(1);
  await host.reaches(file, "retrying", 1);
});

test("a run that a shutdown cuts off resumes, and costs no attempt", async () => {
  const running = gate();
  async function first(_input, { signal }) {
    void running.wait();
    await once(signal, "abort");
    signal.throwIfAborted();
  }
  const host = await fileHost({ postSave, on: { first }, limits: { graceMs: 500 } });
  const file = await host.upload("a");
  await running.reached;
  await host.registry.close();
  const next = await fileHost({ dir: host.dir, postSave });
  expect((await next.reaches(file, "done")).processing.attempts).toBe(1);
});
