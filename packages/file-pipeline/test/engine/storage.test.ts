import { Readable } from "node:stream";
import { PluginError } from "@holdfast/instance-services";
import { deferred } from "@holdfast/registry-core";
import { expect, test, vi } from "vitest";
import { engineHost, RECORD, REQUEST, SECRET, TEXT, textOf } from "./support.js";

const BAD_RESULT = { code: "PLUGIN_RESULT" };

async function write(host, instance, request = REQUEST) {
  await using file = await host.receive("a");
  const input = { operationId: "o", fileId: "f", storageKey: "k", file };
  return await host.engine.write(instance, input, request);
}

test("FP-45 both keys are checked, and the storage key is the logical one by default", async () => {
  const host = await engineHost();
  const generate = vi.fn();
  const { instance } = await host.add("path", { generate });
  const keysFor = (result) => {
    generate.mockResolvedValue(result);
    return host.engine.generate(instance, { record: RECORD, metadata: TEXT }, REQUEST);
  };
  expect(await keysFor({ logicalKey: "a/é" })).toEqual({ logicalKey: "a/é", storageKey: "a/é" });
  expect(await keysFor({ logicalKey: "a", storageKey: "b" })).toMatchObject({ storageKey: "b" });
  await expect(keysFor({ logicalKey: "../a", storageKey: "b" })).rejects.toThrow(/logicalKey/);
  await expect(keysFor({ logicalKey: "a", storageKey: "/b" })).rejects.toThrow(/storageKey/);
  await expect(keysFor(undefined)).rejects.toMatchObject(BAD_RESULT);
});

test("FP-47 IS-40 a locator is null, a string or a JSON object, and holds no secret", async () => {
  const host = await engineHost();
  const locating = async (locator) =>
    write(host, (await host.add("storage", { write: async () => ({ locator }) })).instance);
  expect(await locating(undefined)).toBeNull();
  expect(await locating("")).toBe("");
  expect(await locating({ a: [1, { b: null }], c: undefined })).toStrictEqual({
    a: [1, { b: null }],
  });
  for (const bad of [1, [], { at: new Date() }, { n: NaN }, "x".repeat(70_000)]) {
    await expect(locating(bad)).rejects.toMatchObject(BAD_RESULT);
  }
  await expect(locating({ url: `/?key=${SECRET}` })).rejects.toMatchObject({
    code: "SECRET_EXPOSED",
  });
});

test("FP-47 a locator is handed back unchanged, and NOT_FOUND from delete is success", async () => {
  const host = await engineHost();
  const remove = vi.fn().mockRejectedValueOnce(new PluginError("NOT_FOUND", "Gone."));
  const stored = { ...(await host.stored({ delete: remove })), locator: { id: 7 } };
  await host.engine.delete(stored, "o", REQUEST);
  expect(remove.mock.calls[0][0]).toEqual({
    operationId: "o",
    storageKey: "a.txt",
    locator: { id: 7 },
  });
  remove.mockRejectedValueOnce(new PluginError("IO", "Broken."));
  await expect(host.engine.delete(stored, "o", REQUEST)).rejects.toMatchObject({
    code: "PLUGIN_IO",
  });
});

test("FP-47 a redirect must be allowed, and lead to the web", async () => {
  const host = await engineHost();
  const reading = async (url, mode) =>
    host.engine.read(
      await host.stored({ read: async () => ({ type: "redirect", url }) }),
      mode,
      REQUEST,
    );
  const url = "https://files.test/a";
  expect(await reading(url, "auto")).toEqual({ type: "redirect", url });
  await expect(reading(url, "stream")).rejects.toMatchObject(BAD_RESULT);
  await expect(reading("javascript:1", "auto")).rejects.toMatchObject(BAD_RESULT);
});

test("a cancelled write answers only when the plugin has, with the locator if it succeeded", async () => {
  const host = await engineHost();
  const controller = new AbortController();
  const { instance } = await host.add("storage", {
    async write() {
      controller.abort();
      await new Promise(setImmediate);
      return { locator: "late" };
    },
  });
  expect(await write(host, instance, { ...REQUEST, signal: controller.signal })).toBe("late");
});

test.each(["end", "error", "cancel", "abort"])(
  "IS-54 a stream holds its instance until its %s",
  async (ending) => {
    const host = await engineHost();
    const [controller, disposed] = [new AbortController(), deferred()];
    const dispose = vi.fn(() => disposed.resolve());
    let source;
    const stream = new ReadableStream({ start: (started) => void (source = started) });
    const stored = await host.stored({ dispose, read: async () => ({ type: "stream", stream }) });
    const result = await host.engine.read(stored, "auto", {
      ...REQUEST,
      signal: controller.signal,
    });
    await host.instances.delete({ id: stored.instance });
    await host.registry.unload(stored.instance, { graceMs: 1 });
    expect(dispose).not.toHaveBeenCalled();

    if (ending === "end") source.close();
    if (ending === "error") source.error(new Error(`Lost ${SECRET}`));
    if (ending === "cancel") await result.stream.cancel();
    if (ending === "abort") controller.abort();
    const outcome = await textOf(result.stream).catch((error) => error.message);
    expect(outcome).toMatch({ end: /^$/, error: /^Lost/, cancel: /^$/, abort: /abort/ }[ending]);
    expect(outcome).not.toContain(SECRET);
    await disposed.promise;
  },
);

test("a listing is checked, and a storage need not have one", async () => {
  const host = await engineHost();
  const listing = async (listFiles) =>
    host.engine.list((await host.add("storage", { listFiles })).instance, { limit: 1 }, REQUEST);
  const item = { storageKey: "a", byteSize: NaN };
  expect(await listing(async () => ({ items: [item], nextCursor: "a" }))).toEqual({
    items: [{ storageKey: "a", locator: null }],
    nextCursor: "a",
  });
  for (const page of [
    { items: [] },
    { items: [item, item], nextCursor: null },
    { items: [{}], nextCursor: null },
  ]) {
    await expect(listing(async () => page)).rejects.toMatchObject(BAD_RESULT);
  }
  await expect(listing(undefined)).rejects.toMatchObject({ code: "UNSUPPORTED" });
});

test("FP-31 a file that was released fails a write, and is never stored empty", async () => {
  const host = await engineHost();
  const { instance } = await host.add("storage", {});
  const file = await host.receive("a");
  await file.release();
  const input = { operationId: "o", fileId: "f", storageKey: "k", file };
  await expect(host.engine.write(instance, input, REQUEST)).rejects.toThrow(/ENOENT/);
});

test("FP-40 the bytes arrive as they were sent, whatever the size of the chunks", async () => {
  const host = await engineHost();
  const { instance } = await host.add("storage", {});
  const chunks = [1, 400_000, 0, 200_000, 700_000, 524_288, 5].map((size, at) =>
    `${at}`.repeat(size),
  );
  await using file = await host.engine.receive(
    Readable.from(chunks.map((text) => Buffer.from(text))),
    REQUEST,
  );
  await host.engine.write(
    instance,
    { operationId: "o", fileId: "f", storageKey: "k", file },
    REQUEST,
  );
  const { stream } = await host.engine.read(
    { instance, storageKey: "k", locator: null },
    "stream",
    REQUEST,
  );
  expect((await textOf(stream)) === chunks.join("")).toBe(true);
});
