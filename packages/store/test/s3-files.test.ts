import { randomBytes } from "node:crypto";
import { buffer, text } from "node:stream/consumers";
import fc from "fast-check";
import { beforeEach, expect, onTestFinished, test, vi } from "vitest";
import { tempDir } from "../../../test-support/files.js";
import { seaweedForFile } from "../../../test-support/seaweed.js";
import { describeFilesContract } from "../src/conformance.js";
import { byBytes, collect, keysOf } from "../src/conformance-support.js";
import { directoryFiles } from "../src/index.js";
import { s3Files, s3Uploads } from "../src/s3.js";
import { keyOf, objectNameOf } from "../src/s3/names.js";

const MIB = 1024 * 1024;
const HOUR = 3_600_000;
const seaweed = seaweedForFile();
let server;
vi.setConfig({ testTimeout: 120_000 });
beforeEach(async (context) => void (server = await seaweed(context)), 120_000);

describeFilesContract("S3", () => s3Files(server.config()));

async function unfinishedUploads({ prefix }) {
  const listing = await (await server.request(`/holdfast?uploads&prefix=${prefix}/`)).text();
  return [...listing.matchAll(/<Key>[^<]*\/([^</]*)<\/Key>/g)].map(([, name]) => name);
}

async function* streamOf(...chunks) {
  for (const chunk of chunks) yield typeof chunk === "function" ? await chunk() : chunk;
}

test("object names keep the order and the prefixes of keys, and lead back to them", () => {
  const unit = fc.constantFrom("😀", ..."\x01 !,-./09:=@AZ[_`az{~é".split(""));
  const key = fc.string({ unit, size: "large" });
  const holds = fc.property(key, key, key, (shared, a, b) => {
    const [start, left, right] = [shared, shared + a, shared + b].map(objectNameOf);
    expect(byBytes(left, right)).toBe(byBytes(a, b));
    expect(left.startsWith(start)).toBe(true);
    expect(keyOf(left)).toBe(shared + a);
  });
  fc.assert(holds, { seed: 10, numRuns: 300 });
});

test("a file of several parts keeps every byte, and a range may cross them", async () => {
  const config = server.config();
  const files = s3Files(config);
  const bytes = randomBytes(16 * MIB);
  await files.write("a", streamOf(bytes.subarray(0, 5), bytes.subarray(5)));
  expect((await buffer(await files.read("a"))).equals(bytes)).toBe(true);
  const range = { start: 8 * MIB - 3, end: 8 * MIB + 3 };
  expect(await buffer(await files.read("a", range))).toEqual(
    bytes.subarray(range.start, range.end),
  );
  expect(await unfinishedUploads(config)).toEqual([]);
});

test("parts are sent as they come, and are removed when the content fails", async () => {
  const config = server.config();
  const files = s3Files(config);
  await files.write("a", Buffer.from("old"));
  let meanwhile;
  const content = streamOf(randomBytes(9 * MIB), async () => {
    meanwhile = await unfinishedUploads(config);
    throw new Error("The source broke off.");
  });
  await expect(files.write("a", content)).rejects.toThrow("The source broke off.");
  expect([meanwhile, await unfinishedUploads(config)]).toEqual([["a"], []]);
  expect(await text(await files.read("a"))).toBe("old");
});

test("the parts of a writer that died are swept after an hour, and no others", async () => {
  const config = server.config();
  await server.request(`/holdfast/${config.prefix}/other/theirs?uploads`, { method: "POST" });
  await new Promise((stalled) => {
    const forEver = () => new Promise(() => stalled());
    void s3Files(config).write("dead", streamOf(randomBytes(9 * MIB), forEver));
  });
  await s3Files(config).write("a", Buffer.of());
  expect((await unfinishedUploads(config)).sort(byBytes)).toEqual(["dead", "theirs"]);

  // Signatures keep the true time, which they take from `new Date()`.
  const now = vi.spyOn(Date, "now").mockReturnValue(Date.now() + 2 * HOUR);
  onTestFinished(() => now.mockRestore());
  await s3Files(config).write("a", Buffer.of());
  expect(await unfinishedUploads(config)).toEqual(["theirs"]);
});

test("a listing goes on past the server's page of 1,000", async () => {
  const config = server.config();
  const keys = Array.from({ length: 1001 }, (_, n) => `k${1000 + n}`);
  for (let at = 0; at < keys.length; at += 50) {
    const put = (key) =>
      server.request(`/holdfast/${config.prefix}/files/${key}`, { method: "PUT" });
    await Promise.all(keys.slice(at, at + 50).map(put));
  }
  expect(keysOf(await collect(s3Files(config).list("k")))).toEqual(keys);
});

test("files from the disk stay readable, until they are replaced or deleted", async () => {
  const [config, earlierDir] = [server.config(), tempDir()];
  for (const key of ["a", "c", "e"]) {
    await directoryFiles(earlierDir).write(key, Buffer.from("old"));
  }
  const [here, elsewhere] = [s3Files({ ...config, earlierDir }), s3Files(config)];
  await here.write("b", Buffer.from("new"));
  await elsewhere.write("c", Buffer.from("newer"));

  const listed = await collect(here.list(""));
  expect(listed.map(({ key, size }) => key + size)).toEqual(["a3", "b3", "c5", "e3"]);
  expect(await text(await here.read("a", { start: 1 }))).toBe("ld");
  expect(await text(await here.read("c"))).toBe("newer");

  await here.write("a", Buffer.from("moved"));
  await elsewhere.delete("a");
  expect([await here.delete("c"), await here.delete("e")]).toEqual([true, true]);
  expect(keysOf(await collect(here.list("")))).toEqual(["b"]);
});

test.for([10, 9 * MIB])("of uploads of %i bytes that race for a key, one wins", async (size) => {
  const config = server.config();
  const uploads = s3Uploads(config);
  const create = (writer, ...chunks) =>
    uploads.create("a/b +%.txt", { writer, content: streamOf(...chunks) });
  const overtaken = async () => {
    expect(await create("quick", Buffer.from("first"))).toBe(true);
    return Buffer.of();
  };
  expect(await create("slow", randomBytes(size), overtaken)).toBe(false);
  expect(await create("quick", Buffer.from("first"))).toBe(true);
  expect(await text(await uploads.read("a/b +%.txt"))).toBe("first");
  expect(keysOf(await collect(uploads.list("a/b +")))).toEqual(["a/b +%.txt"]);
  expect(await unfinishedUploads(config)).toEqual([]);
});

test("an upload's key cannot leave its folder, or harm a file that is named as one", async () => {
  const uploads = s3Uploads(server.config());
  for (const key of ["../files/a", "a//b", "a/.", "/a"]) {
    await expect(uploads.read(key)).rejects.toMatchObject({ code: "FILES_INVALID_INPUT" });
  }
  const create = (key) => uploads.create(key, { writer: key, content: streamOf(Buffer.from(key)) });
  expect([await create("a"), await create("a/b")]).toEqual([true, false]);
  expect(await text(await uploads.read("a"))).toBe("a");
  expect(await uploads.stat("a")).toMatchObject({ size: 1 });
});
