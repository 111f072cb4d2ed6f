import { expect, test } from "vitest";
import { withBytes } from "../src/whole-file.js";

const { signal } = new AbortController();

function fileOf(text: string) {
  return {
    async readAll(room = new Uint8Array(0)) {
      const target = room.length >= text.length ? room : new Uint8Array(text.length);
      target.set(Buffer.from(text));
      return target.subarray(0, text.length);
    },
  };
}

test("memory is used again, but never for two files at once", async () => {
  const memory = await withBytes(fileOf("the first"), signal, async (bytes) => bytes.buffer);
  await withBytes(fileOf("outer"), signal, async (outer) => {
    expect(outer.buffer).toBe(memory);
    expect(await withBytes(fileOf("inner"), signal, async (inner) => String(inner))).toBe("inner");
    expect(String(outer)).toBe("outer");
  });
});

test("a host without readAll is read through its stream", async () => {
  const file = { openRead: async () => new Response("streamed").body };
  expect(await withBytes(file, signal, async (bytes) => String(bytes))).toBe("streamed");
});
