import { randomBytes } from "node:crypto";
import { type Clock, deferred } from "@holdfast/registry-core";
import sharp from "sharp";
import { expect, test } from "vitest";
import { manualClock } from "../../../../test-support/clock.js";
import { eventually } from "../../../../test-support/holdfast.js";
import { SAMPLES } from "../../../../test-support/images.js";
import { descriptor, failureOf, filePlugin, startHost } from "./support.js";

const textAt = async (url: string) => (await fetch(url)).text();
const bytesOf = async (response: Response) => Buffer.from(await response.arrayBuffer());

/** An access step that answers with its label and its parameter, and notes each run. */
function stamper({ code = "v1", cacheable = true, before = async () => {}, size = 0 } = {}) {
  const runs: unknown[] = [];
  const access = descriptor(
    ({ label }) => ({
      cacheable,
      check: async () => ({ status: "applicable" }),
      async process({ params, createOutput }, context) {
        runs.push(params.n);
        await before(context);
        const output = await createOutput();
        const text = `${code} ${label} ${params.n}`.padEnd(size);
        await output.write(new Blob([text]).stream());
        return { status: "replace", output };
      },
    }),
    { n: { type: "integer" } },
  );
  return { runs, plugin: filePlugin("stamp", { kind: "processor", stages: { access } }) };
}

async function stamping(options = {}, files = {}) {
  const { runs, plugin } = stamper(options);
  const settings = {
    plugins: [plugin],
    files: { pipeline: { access: [{ instance: "stamp", params: ["n"] }] }, ...files },
  };
  const host = await startHost(settings);
  const instance = { id: "stamp", type: "test.stamp:access", config: { label: "a" } };
  await host.gateway.call("instances.create", instance);
  return { host, runs, settings, ...(await host.upload("the original")) };
}

test("FP-43: with no config, ?width= resizes and leaves the original", async () => {
  const host = await startHost();
  const original = await SAMPLES.jpeg.make();
  const { url } = await host.upload(original);
  const small = await fetch(`${url}?width=32`);
  expect(small.headers.get("content-type")).toBe("image/jpeg");
  expect(await sharp(await bytesOf(small)).metadata()).toMatchObject({ width: 32, height: 24 });
  expect(await bytesOf(await fetch(url))).toEqual(original);
  expect(await failureOf(fetch(`${url}?width=wide`))).toEqual([400, "INVALID_PARAMS"]);
  expect(await failureOf(fetch(`${url}%ff`))).toEqual([404, "NOT_FOUND"]);
  expect(await failureOf(fetch(url, { method: "POST" }))).toEqual([405, "METHOD_NOT_ALLOWED"]);
});

test("FP-46: the prefix can be configured", async () => {
  const host = await startHost({ files: { pathPrefix: "/f" } });
  const { url } = await host.upload("text");
  expect(url.startsWith(`${host.url}/f/`)).toBe(true);
  expect(await textAt(url)).toBe("text");
});

test("a known ETag gets 304 and runs no step, and HEAD has GET's headers", async () => {
  const { url, runs } = await stamping({}, { cacheBytes: 0 });
  const etag = (await fetch(`${url}?n=1`)).headers.get("etag")!;
  const asking = { headers: { "if-none-match": `"other", W/${etag}` } };
  expect((await fetch(`${url}?n=1`, asking)).status).toBe(304);
  expect(runs).toEqual([1]);
  expect((await fetch(`${url}?n=2`, asking)).status).toBe(200);

  const { headers } = await fetch(`${url}?n=1`, { method: "HEAD" });
  expect([headers.get("etag"), headers.get("content-length")]).toEqual([etag, "6"]);
});

test.for([1000, 3_000_000])("ranges of an original of %i bytes", async (size) => {
  const host = await startHost();
  const bytes = Buffer.concat([Buffer.alloc(16), randomBytes(size - 16)]);
  const { url } = await host.upload(bytes);
  const ask = (range: string, more = {}) => fetch(url, { headers: { range, ...more } });

  const [start, end] = [size / 4, size / 2];
  const part = await ask(`bytes=${start}-${end}`);
  expect(part.status).toBe(206);
  expect(part.headers.get("content-range")).toBe(`bytes ${start}-${end}/${size}`);
  expect((await bytesOf(part)).equals(bytes.subarray(start, end + 1))).toBe(true);
  expect(await bytesOf(await ask("bytes=-10"))).toEqual(bytes.subarray(-10));

  const beyond = await ask(`bytes=${size}-`);
  expect([beyond.status, beyond.headers.get("content-range")]).toEqual([416, `bytes */${size}`]);
  const outdated = await ask("bytes=0-9", { "if-range": '"older"' });
  expect((await bytesOf(outdated)).equals(bytes)).toBe(true);

  await (await fetch(url)).body!.cancel();
  await fetch(url, { method: "HEAD" });
  await eventually(() => expect(host.registry.openHolds()).toEqual([]));
});

test("FP-44: misses share one run, and other parameters do not split the cache", async () => {
  const gate = deferred();
  const { host, url, runs } = await stamping({ before: () => gate.promise });
  const reads = Array.from({ length: 10 }, (_, index) => textAt(`${url}?n=1&other=${index}`));
  const find = host.service.find.bind(host.service);
  let found = 0;
  host.service.find = (...given) => find(...given).finally(() => found++);
  await eventually(() => expect([found, runs.length > 0]).toEqual([10, true]));
  gate.resolve();
  expect(new Set(await Promise.all(reads))).toEqual(new Set(["v1 a 1"]));
  expect(await textAt(`${url}?more=1&n=1`)).toBe("v1 a 1");
  expect(runs).toEqual([1]);
});

test("a shared run outlives one client, and stops when the last has left", async () => {
  const signals: AbortSignal[] = [];
  const gate = deferred();
  const before = ({ signal }) => (signals.push(signal), gate.promise);
  const { host, url } = await stamping({ before });
  const find = host.service.find.bind(host.service);
  let found = 0;
  host.service.find = (...given) => find(...given).finally(() => found++);

  const leaving = new AbortController();
  const leave = (n: number) => fetch(`${url}?n=${n}`, leaving).catch(() => "left");
  const left = [leave(1)];
  await eventually(() => expect(signals).toHaveLength(1));
  const staying = textAt(`${url}?n=1`);
  left.push(leave(2));
  await eventually(() => expect([found, signals.length]).toEqual([3, 2]));
  leaving.abort();
  await Promise.all(left);
  await eventually(() => expect(signals.map(({ aborted }) => aborted)).toEqual([false, true]));
  gate.resolve();
  expect(await staying).toBe("v1 a 1");
});

test("FP-44: a step that is not cacheable runs for every request", async () => {
  const { url, runs } = await stamping({ cacheable: false });
  const { headers } = await fetch(`${url}?n=1`);
  expect([headers.get("etag"), headers.get("cache-control")]).toEqual([null, "no-store"]);
  expect((await fetch(`${url}?n=1`, { headers: { "if-none-match": "*" } })).status).toBe(200);
  expect(runs).toEqual([1, 1]);
});

test("the cache keeps within its bytes, and drops the least recently used", async () => {
  const { url, runs } = await stamping({ size: 9000 }, { cacheBytes: 85_000 });
  for (const n of [1, 2, 3, 4, 5, 6, 7, 8, 1, 9, 1, 2]) await textAt(`${url}?n=${n}`);
  expect(runs).toEqual([1, 2, 3, 4, 5, 6, 7, 8, 9, 2]);
});

test("results too large to keep still reach every client", async () => {
  const { url } = await stamping({ size: 9000 }, { cacheBytes: 1000 });
  const texts = await Promise.all([1, 2, 3].map(() => textAt(`${url}?n=1`)));
  expect(texts).toEqual(Array(3).fill("v1 a 1".padEnd(9000)));
});

test("a failed run is not kept, and its reason goes to the log alone", async () => {
  let fails = true;
  const before = async () => {
    if (fails) throw new Error("inner detail");
  };
  const { host, url } = await stamping({ before });
  const failed = await fetch(`${url}?n=1`);
  expect(failed.status).toBeGreaterThanOrEqual(500);
  expect(await failed.text()).not.toContain("inner detail");
  expect(host.log.join()).toContain("inner detail");
  fails = false;
  expect(await textAt(`${url}?n=1`)).toBe("v1 a 1");
});

test("nothing stale is served after a reload, or after another host's changes", async () => {
  const { host, id, url, settings } = await stamping();
  const other = await startHost({ ...settings, dataDir: host.dataDir });
  const first = await fetch(`${url}?n=1`);
  const headers = { "if-none-match": first.headers.get("etag")! };
  const again = () => fetch(`${url}?n=1`, { headers });

  await host.registry.load(stamper({ code: "v2" }).plugin);
  expect(await (await again()).text()).toBe("v2 a 1");

  const change = { id: "stamp", expectedVersion: 1, config: { label: "b" } };
  await other.gateway.call("instances.update", change);
  await eventually(async () => expect(await (await again()).text()).toBe("v2 b 1"));

  const { pipeline } = await other.service.pipeline();
  await other.service.setPipeline({ ...pipeline, access: [] }, 0);
  expect(await (await again()).text()).toBe("the original");

  await other.service.delete("main", id);
  expect((await again()).status).toBe(404);
});

test("FP-55: a file that is blocked after it was cached is denied", async () => {
  const execute = async () => ({ disposition: { value: "block" } });
  const stages = { post_save: descriptor(() => ({ execute })) };
  const host = await startHost({
    plugins: [filePlugin("censor", { kind: "processor", stages })],
    instances: { censor: { type: "test.censor:post_save" } },
    files: { pipeline: { postSave: [{ instance: "censor" }] } },
  });
  const { url } = await host.upload("text");
  expect(await textAt(url)).toBe("text");
  host.service.start();
  await eventually(async () => expect((await fetch(url)).status).toBe(403));
});

async function storedBy(read: () => object, content = "text", clock?: Clock) {
  const runtime = { write: async () => ({}), read: async () => read(), delete: async () => {} };
  const host = await startHost({
    plugins: [filePlugin("far", { kind: "storage", ...descriptor(() => runtime) })],
    clock,
    instances: { far: { type: "test.far" } },
    files: { pipeline: { storage: "far" } },
  });
  return (await host.upload(content)).url;
}

test("FP-47: a storage's redirect is passed on, and never kept", async () => {
  let signature = 0;
  const url = await storedBy(() => ({
    type: "redirect",
    url: `https://bucket.example/é?sig=${signature}`,
  }));
  for (signature of [1, 2]) {
    const { status, headers } = await fetch(url, { redirect: "manual" });
    expect([status, headers.get("cache-control")]).toEqual([302, "no-store"]);
    expect(headers.get("location")).toBe(`https://bucket.example/%C3%A9?sig=${signature}`);
  }
});

test.for([10, 2_000_000])("a short read of %i bytes never passes for the file", async (size) => {
  const read = () => ({ type: "stream", stream: new Blob(["aaa"]).stream(), byteSize: size });
  const url = await storedBy(read, "a".repeat(size));
  const outcome = await fetch(url)
    .then(async (response) => (await response.text(), response.status))
    .catch(() => "broken off");
  expect(outcome).toBe(size === 10 ? 502 : "broken off");
});

test("a storage's stream is cancelled when its client leaves, or stops reading", async () => {
  const clock = manualClock();
  let [cancelled, isSilent] = [0, true];
  const read = () => ({
    type: "stream",
    byteSize: 1e12,
    stream: new ReadableStream({
      start: (controller) => controller.enqueue(new Uint8Array(10)),
      pull: (controller) => (isSilent ? undefined : controller.enqueue(new Uint8Array(1e6))),
      cancel: () => void (cancelled += 1),
    }),
  });
  const url = await storedBy(read, "text", clock);
  cancelled = 0;
  await (await fetch(url)).body!.cancel();
  await eventually(() => expect(cancelled).toBe(1));

  isSilent = false;
  const unread = await fetch(url);
  await eventually(async () => {
    await clock.advance(60_000);
    expect(cancelled).toBe(2);
  });
  await expect(unread.arrayBuffer()).rejects.toThrow("terminated");
});
