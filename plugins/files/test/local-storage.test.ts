import { createHash } from "node:crypto";
import { existsSync, readdirSync, readFileSync, readlinkSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { expect, test } from "vitest";
import { tempDir, writeFiles } from "../../../test-support/files.js";
import { eventually } from "../../../test-support/holdfast.js";
import { localStorage } from "../src/local-storage.js";

async function storageOn(files = {}) {
  const root = tempDir(files);
  const storage = await localStorage.createInstance({ config: { directory: root } });
  const { signal: never } = new AbortController();
  const streamOf = (content) =>
    typeof content === "string" ? new Blob([content]).stream() : content;
  return {
    root,
    write: (storageKey, content, operationId = "first", signal = never) => {
      const file = {
        metadata: { byteSize: content.length ?? 100 },
        openRead: async () => streamOf(content),
      };
      return storage.write({ storageKey, operationId, file }, { signal });
    },
    open: async (storageKey, signal = never) =>
      (await storage.read({ storageKey, locator: null }, { signal })).stream,
    remove: (storageKey) => storage.delete({ storageKey, locator: null }, { signal: never }),
    list: (query) => storage.listFiles({ limit: 100, ...query }, { signal: never }),
    onDisk: () =>
      readdirSync(root, { recursive: true, withFileTypes: true }).filter((it) => it.isFile()),
  };
}

const failing = (error) =>
  new ReadableStream({
    start: (controller) => controller.enqueue(Buffer.from("a start")),
    pull: (controller) => controller.error(error),
  });

test("FP-47 a retry succeeds, and no other write takes a key, even with the same bytes", async () => {
  const { write, open } = await storageOn({ "theirs.txt": "was here" });
  await write("a/b.txt", "mine");
  await write("a/b.txt", "mine");
  for (const key of ["a/b.txt", "theirs.txt", "a", "a/b.txt/c"]) {
    await expect(write(key, "mine", "second")).rejects.toMatchObject({ code: "CONFLICT" });
  }
  expect(await text(await open("theirs.txt"))).toBe("was here");
});

test("of many writes of one key at once, one is kept whole", async () => {
  const { write, open } = await storageOn();
  const contents = Array.from("abcdefgh", (letter) => letter.repeat(300_000));
  const outcomes = await Promise.allSettled(contents.map((it) => write("key", it, it[0])));
  const winners = contents.filter((_, index) => outcomes[index].status === "fulfilled");
  expect(winners).toEqual([await text(await open("key"))]);
});

test("a full disk is named without a path, and leaves the key free", async () => {
  const { root, write, onDisk } = await storageOn();
  const full = Object.assign(new Error(`ENOSPC ${root}`), { code: "ENOSPC", syscall: "write" });
  await expect(write("key", failing(full))).rejects.toMatchObject({
    code: "RESOURCE_LIMIT",
    message: "The storage's disk is full.",
  });
  expect(onDisk()).toEqual([]);
  await write("key", "", "second");
});

test("content that ends early is not stored", async () => {
  const { write, onDisk } = await storageOn();
  await expect(write("key", new Blob(["short"]).stream())).rejects.toThrow("5 bytes, not 100");
  expect(onDisk()).toEqual([]);
});

test("IS-42 an unfinished write is not visible, and an abort leaves nothing of it", async () => {
  const { root, write, list, onDisk } = await storageOn();
  const stop = new AbortController();
  const stalled = new ReadableStream({ start: (it) => it.enqueue(Buffer.from("a start")) });
  const writing = write("key", stalled, "first", stop.signal);
  await eventually(async () => expect(onDisk()).toHaveLength(2));
  expect([existsSync(join(root, "key")), (await list()).items]).toEqual([false, []]);
  stop.abort(new Error("Stopped."));
  await expect(writing).rejects.toThrow("Stopped.");
  expect(onDisk()).toEqual([]);
});

test.runIf(process.platform === "linux")(
  "IS-42 a read closes its file at its end, on a cancel and on an abort",
  async () => {
    const { root, open } = await storageOn({ big: "x".repeat(2_000_000) });
    const openFiles = () =>
      readdirSync("/proc/self/fd")
        .map((fd) => `/proc/self/fd/${fd}`)
        .filter((link) => existsSync(link) && readlinkSync(link).startsWith(root));
    const stop = new AbortController();
    const streams = [await open("big"), await open("big"), await open("big", stop.signal)];
    expect(openFiles()).toHaveLength(3);
    expect(await text(streams[0])).toHaveLength(2_000_000);
    await streams[1].cancel();
    stop.abort();
    await eventually(async () => expect(openFiles()).toEqual([]));
  },
);

test("deleting removes the file and what a killed write of it left, and may be repeated", async () => {
  const { root, write, open, remove, onDisk } = await storageOn();
  await write("a/b", "content");
  const hash = createHash("sha256").update("a/b").digest("hex");
  writeFiles(root, { [`.holdfast/partial/${hash}-killed`]: "cont" });
  await remove("a/b");
  await remove("a/b");
  expect(onDisk()).toEqual([]);
  for (const key of ["a/b", "a"]) {
    await expect(open(key)).rejects.toMatchObject({ code: "NOT_FOUND" });
  }
});

test("no key leads out of the directory, through a link or into the storage's own files", async () => {
  const outside = tempDir({ secret: "kept" });
  const { root, write, open, remove, list } = await storageOn();
  symlinkSync(outside, join(root, "folder"));
  symlinkSync(join(outside, "secret"), join(root, "file"));
  for (const key of ["folder/secret", "folder/new", "file", "../x", "/x", ".Holdfast/x"]) {
    for (const act of [() => write(key, "x"), () => open(key), () => remove(key)]) {
      await expect(act()).rejects.toMatchObject({ code: "INVALID_INPUT" });
    }
  }
  await expect(list({ scope: "folder" })).rejects.toMatchObject({ code: "INVALID_INPUT" });
  expect((await list()).items).toEqual([]);
  expect([readdirSync(outside), readFileSync(join(outside, "secret"), "utf8")]).toEqual([
    ["secret"],
    "kept",
  ]);
});

test("pages of any size list each file once, also when the cursor's file is gone", async () => {
  const keys = ["a-b", "a.txt", "a/b/c", "a/b0", "a0", "z/é"];
  const { write, remove, list } = await storageOn({ "no?key": "" });
  for (const key of keys) await write(key, "bytes");
  const keysIn = ({ items }) => items.map(({ storageKey }) => storageKey);
  for (const limit of [1, 2, 4, 6]) {
    const seen = [];
    for (let cursor; cursor !== null;) {
      const page = await list({ limit, cursor });
      seen.push(...keysIn(page));
      cursor = page.nextCursor;
    }
    expect(seen).toEqual(keys);
  }
  expect((await list({ scope: "a/b/" })).items).toEqual([{ storageKey: "a/b/c", byteSize: 5 }]);
  const { nextCursor } = await list({ limit: 3 });
  await remove("a/b/c");
  expect(keysIn(await list({ cursor: nextCursor }))).toEqual(keys.slice(3));
});
