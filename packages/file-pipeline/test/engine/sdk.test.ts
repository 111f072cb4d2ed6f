import { existsSync, readdirSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { isPluginError } from "@holdfast/instance-services";
import { expect, test, vi } from "vitest";
import { tempDir } from "../../../../test-support/files.js";
import { contained, logicalKey, remove, safePath, writeStream } from "../../src/plugin.js";
import { streamOf } from "./support.js";

const INVALID = { name: "PluginError", code: "INVALID_INPUT" };
const BAD_KEYS = [
  "",
  "/a",
  "a/",
  "a//b",
  ".",
  "a/../b",
  "a\\b",
  "a\n",
  "a\x7f",
  "a?",
  "a#",
  "c:a",
  "\ud800",
];

test.each([...BAD_KEYS, "a".repeat(2049)])("FP-45 FP-49 bad key %# is refused", async (key) => {
  expect(() => logicalKey(key)).toThrow(expect.objectContaining(INVALID));
  expect(() => contained("/root", key)).toThrow(expect.objectContaining(INVALID));
  expect(isPluginError(await safePath("/root", key).catch((error) => error))).toBe(true);
});

test("FP-45 FP-49 a good key is given back, and lies under the root", () => {
  for (const key of ["a".repeat(2048), "..a/b..", "写真 😀/%2e%2e"]) {
    expect(logicalKey(key)).toBe(key);
    expect(contained("root", key)).toBe(join(process.cwd(), "root", key));
  }
});

test("FP-49 safePath refuses links below the root, and makes parents when asked", async () => {
  const [root, outside] = [tempDir(), tempDir()];
  symlinkSync(outside, join(root, "link"));
  await expect(safePath(root, "link")).rejects.toMatchObject(INVALID);
  await expect(safePath(root, "link/a/b", true)).rejects.toMatchObject(INVALID);
  expect(await safePath(join(root, "link"), "a/b")).toBe(join(root, "link/a/b"));
  expect(readdirSync(outside)).toEqual([]);
  await safePath(root, "a/b/c", true);
  expect(readdirSync(join(root, "a/b"))).toEqual([]);
});

test("FP-50 writeStream makes a new file within the limit, and remove ignores a missing one", async () => {
  const path = join(tempDir(), "a");
  await expect(writeStream(path, streamOf("four"), 3)).rejects.toMatchObject({
    code: "RESOURCE_LIMIT",
  });
  expect(await writeStream(path, new Blob(["fo", "ur"]).stream(), 4)).toBe(4);
  await expect(writeStream(path, streamOf("more"), 4)).rejects.toMatchObject({ code: "EEXIST" });
  expect(readFileSync(path, "utf8")).toBe("four");
  await remove(path);
  await remove(path);
  expect(existsSync(path)).toBe(false);
});

test("FP-50 an abort ends the write of a stalled stream", async () => {
  const [dir, controller, cancel] = [tempDir(), new AbortController(), vi.fn()];
  const stalled = new ReadableStream(
    { pull: () => controller.abort(), cancel },
    { highWaterMark: 0 },
  );
  await expect(writeStream(join(dir, "a"), stalled, 9, controller.signal)).rejects.toThrow(/abort/);
  expect([readdirSync(dir), cancel.mock.calls.length]).toEqual([[], 1]);
});
