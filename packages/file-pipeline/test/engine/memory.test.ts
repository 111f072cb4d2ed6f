import { readdirSync } from "node:fs";
import { expect, test } from "vitest";
import { tempDir } from "../../../../test-support/files.js";
import { copyTempFile, readTempFile, TempSpace } from "../../src/io/temp-space.js";

const KIB = 1024;

function spaceWith(memoryBytes: number) {
  const dir = tempDir();
  const space = new TempSpace(dir, () => Infinity, console, memoryBytes);
  /** From a source that fills one buffer again and again. */
  async function* chunks(count: number) {
    const chunk = Buffer.alloc(100 * KIB);
    for (let index = 0; index < count; index++) yield chunk.fill(index);
  }
  return {
    save: (count: number) => space.save(chunks(count), Infinity, undefined),
    onDisk: () => readdirSync(dir).length,
  };
}

const expected = (count: number) =>
  Buffer.concat(Array.from({ length: count }, (_, index) => Buffer.alloc(100 * KIB, index)));
const contentOf = async (file) => Buffer.from(await new Response(readTempFile(file)).arrayBuffer());

test.each([
  [0, 0],
  [30, 0],
  [90, 1],
])("a file of %d chunks reads back whole, with %d on disk", async (count, files) => {
  const { save, onDisk } = spaceWith(32 * KIB * KIB);
  expect((await contentOf(await save(count))).equals(expected(count))).toBe(true);
  expect(onDisk()).toBe(files);
});

test("files go to disk once the memory is taken, until a removal gives it back", async () => {
  const { save, onDisk } = spaceWith(KIB * KIB);
  const first = await save(5);
  await save(5);
  expect(onDisk()).toBe(1);
  await first.remove();
  await first.remove();
  await save(5);
  expect(onDisk()).toBe(1);
  await save(5);
  expect(onDisk()).toBe(2);
});

test("a reader that changes its bytes does not change the file", async () => {
  const file = await spaceWith(KIB * KIB).save(2);
  for await (const chunk of readTempFile(file)) chunk.fill(9);
  expect((await contentOf(file)).equals(expected(2))).toBe(true);
});

test("a removed file's memory serves the next, which a late reader does not get", async () => {
  const { save } = spaceWith(KIB * KIB);
  const first = await save(5);
  const memory = first.bytes.buffer;
  const late = readTempFile(first);
  await first.remove();
  const second = await save(3);
  expect(second.bytes.buffer === memory).toBe(true);
  expect((await contentOf(second)).equals(expected(3))).toBe(true);
  await expect(late.getReader().read()).rejects.toThrow("after its removal");
});

test("files that are kept at once never share memory, also after a repeated removal", async () => {
  const { save } = spaceWith(32 * KIB * KIB);
  const removed = await save(5);
  await removed.remove();
  const first = await save(5);
  await removed.remove();
  const second = await save(5);

  second.bytes.fill(9);

  expect((await contentOf(first)).equals(expected(5))).toBe(true);
});

test.each([
  ["memory", KIB * KIB],
  ["disk", 0],
])("a file in %s is copied into the reader's room if it fits", async (_, memoryBytes) => {
  const file = await spaceWith(memoryBytes).save(7);
  for (const size of [file.size - 1, file.size, file.size + 1]) {
    const room = new Uint8Array(size);
    const copy = await copyTempFile(file, room, new AbortController().signal);
    expect(expected(7).equals(copy)).toBe(true);
    expect(copy.buffer === room.buffer).toBe(size >= file.size);
    copy.fill(9);
  }
});
