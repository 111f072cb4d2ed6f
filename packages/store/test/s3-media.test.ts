import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { expect, onTestFinished, test, vi } from "vitest";
import { tempDir } from "../../../test-support/files.js";
import { seaweedForFile } from "../../../test-support/seaweed.js";
import { collect } from "../src/conformance-support.js";
import { directoryMedia } from "../src/index.js";
import { s3Media } from "../src/s3.js";

const seaweed = seaweedForFile();
const song = { bytes: Buffer.from("sound"), extension: "mp3" };
vi.setConfig({ testTimeout: 120_000 });

async function replicas(context, options = {}) {
  const config = { ...(await seaweed(context)).config(), ...options };
  return [1, 2].map(() => s3Media({ ...config, dir: join(tempDir(), "media") }));
}

test("media saved at one replica has a real path at another, and is deleted for both", async (context) => {
  const [a, b] = await replicas(context);
  const saved = await a.save("songs", song);
  const copy = { ...saved, path: join(b.root, saved.id) };
  expect(readFileSync(saved.path, "utf8")).toBe("sound");
  expect(await Promise.all([b.find(saved.id), b.findByPath(saved.path)])).toEqual([copy, copy]);
  expect(readFileSync(copy.path, "utf8")).toBe("sound");
  expect(await b.findByPath(join("/workspace", saved.id))).toBeUndefined();

  expect(await b.delete(saved.id)).toBe(true);
  expect(await collect(a.list())).toEqual([]);
  expect([await a.find(saved.id), await a.delete(saved.id)]).toEqual([undefined, false]);
  expect([saved.path, copy.path].filter(existsSync)).toEqual([]);
  expect([await a.find("../files/a"), await a.delete("../files/a")]).toEqual([undefined, false]);
});

test("a saver learns the id first, and nothing is written if it then rejects", async (context) => {
  const [media] = await replicas(context);
  const beforeWrite = (id) => Promise.reject(new Error(id));
  await expect(media.save("songs", { ...song, beforeWrite })).rejects.toThrow(/^songs\/.*mp3$/);
  expect(await collect(media.list())).toEqual([]);
});

test("copies past cacheBytes go once they are idle, and media from before never does", async (context) => {
  const [media] = await replicas(context, { cacheBytes: 8 });
  const before = await directoryMedia(media.root).save("songs", song);
  const [first, second] = [await media.save("songs", song), await media.save("songs", song)];
  const onDisk = () => [before, first, second].map(({ path }) => existsSync(path));
  expect(onDisk()).toEqual([true, true, true]);

  const now = vi.spyOn(Date, "now").mockReturnValue(Date.now() + 120_000);
  onTestFinished(() => now.mockRestore());
  await media.save("songs", song);
  now.mockRestore();
  expect(onDisk()).toEqual([true, false, false]);
  expect([await media.find(before.id), await media.find(first.id)]).toEqual([before, first]);
  expect(readFileSync(first.path, "utf8")).toBe("sound");
});

test("list, read and put move media from the disk to the bucket, under its id", async (context) => {
  const [a, b] = await replicas(context);
  const { id } = await directoryMedia(a.root).save("songs", song);
  expect([await collect(a.list()), await collect(b.list())]).toEqual([[{ id, size: 5 }], []]);
  await a.put(id, await a.read(id));
  expect(await text(await b.read(id))).toBe("sound");
  await b.delete(id);
  expect(await a.find(id)).toBeUndefined();
  await expect(a.put("../x.mp3", song.bytes)).rejects.toMatchObject({ field: "id" });
});
