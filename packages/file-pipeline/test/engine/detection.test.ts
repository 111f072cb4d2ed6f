import { readdirSync, readlinkSync } from "node:fs";
import { Readable } from "node:stream";
import { describe, expect, test } from "vitest";
import {
  animation,
  heic,
  hugePng,
  phonePhoto,
  picture,
  SAMPLES,
  svg,
  truncated,
} from "../../../../test-support/images.js";
import { engineHost, REQUEST } from "./support.js";

async function detected(content: string | Uint8Array, limits = {}) {
  const host = await engineHost(limits);
  try {
    await using file = await host.receive(content);
    return file.metadata;
  } finally {
    expect(host.temporary()).toEqual([]);
  }
}

describe.each(Object.entries(SAMPLES))("%s", (name, sample) => {
  test("FP-26 FP-34 is known by its content, with the size of one frame", async () => {
    const bytes = await sample.make();
    expect(await detected(bytes)).toEqual({
      mimeType: sample.mimeType,
      byteSize: bytes.length,
      width: 64,
      height: 48,
      animated: "animated" in sample,
      // sharp gives every GIF that it writes a transparent colour.
      alpha: /gif/i.test(name) || "alpha" in sample,
    });
  });

  test("FP-34 is refused wherever it is cut", async () => {
    const [host, bytes] = [await engineHost(), await sample.make()];
    for (const share of [0.1, 0.3, 0.5, 0.7, 0.9, 0.99]) {
      await expect(host.receive(truncated(bytes, share)), `${share}`).rejects.toMatchObject({
        code: "INVALID_IMAGE",
        message: expect.stringContaining("truncated"),
      });
    }
    expect(host.temporary()).toEqual([]);
  });

  test("may have other data after its end", async () => {
    const bytes = Buffer.concat([await sample.make(), Buffer.from("text that is no box")]);
    expect(await detected(bytes)).toMatchObject({ width: 64 });
  });
});

test.each([1, 2, 3, 4, 5, 6, 7, 8])("FP-34 sizes follow orientation %i", async (orientation) => {
  const [width, height] = orientation < 5 ? [64, 48] : [48, 64];
  expect(await detected(await phonePhoto(orientation))).toMatchObject({ width, height });
});

test("FP-34 the end of a photo's thumbnail is not taken for its own", async () => {
  const [photo, thumbnail] = [await picture().jpeg().toBuffer(), await phonePhoto()];
  const segment = Buffer.concat([Buffer.from([0xff, 0xe5, 0, 0]), thumbnail]);
  segment.writeUInt16BE(thumbnail.length + 2, 2);
  const bytes = Buffer.concat([photo.subarray(0, 2), segment, photo.subarray(2)]);
  expect(await detected(bytes)).toMatchObject({ width: 64 });
  await expect(detected(bytes.subarray(0, -20))).rejects.toMatchObject({ code: "INVALID_IMAGE" });
});

test("FP-34 a PNG with damaged picture data is refused, and a GIF with no trailer is not", async () => {
  const png = await SAMPLES.png.make();
  png[png.length - 100] ^= 0xff;
  await expect(detected(png)).rejects.toMatchObject({ code: "INVALID_IMAGE" });
  expect(await detected((await animation("gif")).subarray(0, -1))).toMatchObject({
    animated: true,
  });
});

test("FP-34 FP-35 the limit of pixels counts every frame", async () => {
  const bytes = await animation("gif");
  expect(await detected(bytes, { maxPixels: 64 * 48 * 3 })).toMatchObject({ height: 48 });
  await expect(detected(bytes, { maxPixels: 64 * 48 * 3 - 1 })).rejects.toThrow(/3 frames/);
});

test("FP-35 too many pixels are refused from the header", async () => {
  for (const make of [hugePng, svg]) {
    await expect(detected(make({ width: 20_000, height: 20_000 }))).rejects.toMatchObject({
      code: "INVALID_IMAGE",
      message: expect.stringContaining("too many pixels: 20000 by 20000"),
    });
  }
  expect(await detected(hugePng({ width: 10_000, height: 4000 }))).toMatchObject({ width: 10_000 });
});

test("FP-35 an endless upload is stopped at 20 MiB", async () => {
  const host = await engineHost();
  const chunk = Buffer.alloc(1024 * 1024);
  let sent = 0;
  async function* endless() {
    for (;;) {
      sent++;
      yield chunk;
    }
  }
  await expect(host.engine.receive(endless(), REQUEST)).rejects.toMatchObject({
    code: "FILE_TOO_LARGE",
  });
  expect([sent, host.temporary()]).toEqual([21, []]);
});

test("FP-36 an upload that fails or stalls leaves nothing", async () => {
  const host = await engineHost();
  const failure = new Error("The client left.");
  async function* failing() {
    yield Buffer.from("a");
    throw failure;
  }
  await expect(host.engine.receive(failing(), REQUEST)).rejects.toBe(failure);

  const controller = new AbortController();
  const stalled = new Readable({ read: () => setImmediate(() => controller.abort()) });
  const receiving = host.engine.receive(stalled, { ...REQUEST, signal: controller.signal });
  await expect(receiving).rejects.toMatchObject({ code: "CANCELLED" });
  expect(host.temporary()).toEqual([]);
});

test("FP-26 an SVG has sizes, also after a BOM and a prolog", async () => {
  const prolog = `\uFEFF<?xml version="1.0"?>\r\n<!-- <b> -->\r\n<!DOCTYPE svg>\r\n`;
  for (const text of [svg().toString(), prolog + svg().toString()]) {
    expect(await detected(text)).toMatchObject({ mimeType: "image/svg+xml", width: 64 });
  }
  await expect(detected(truncated(svg()))).rejects.toMatchObject({ code: "INVALID_IMAGE" });
});

test("FP-26 an SVG that is too large to parse is accepted with no sizes", async () => {
  const padded = svg()
    .toString()
    .replace("<rect", `${" ".repeat(1024 * 1024)}<rect`);
  expect(await detected(padded)).toMatchObject({ mimeType: "image/svg+xml", width: null });
});

test("FP-26 an AVIF sequence, which sharp does not read, is accepted with no sizes", async () => {
  const bytes = await SAMPLES.avif.make();
  bytes.write("avis", 8);
  expect(await detected(bytes)).toMatchObject({ mimeType: "image/avif", width: null });
});

test("FP-26 a HEIC that sharp cannot decode has no sizes, and must still be whole", async () => {
  const bytes = await heic();
  expect(await detected(bytes)).toMatchObject({ mimeType: "image/heic", width: null });
  await expect(detected(truncated(bytes))).rejects.toThrow(/HEIC image is truncated/);
});

test.each([
  ["application/pdf", "%PDF-1.4\n1 0 obj\n<<>>\nendobj\n%%EOF\n"],
  ["text/plain", "Grüße\r\n"],
  ["text/plain", "GIFT ideas"],
  ["text/plain", "BMW parts for sale, all of them used"],
  ["image/svg+xml", '<svg xmlns="http://www.w3.org/2000/svg"><symbol id="a"/></svg>'],
  ["text/html", "<!DOCTYPE html><svg></svg>"],
  ["application/xml", '<?xml version="1.0"?><feed/>'],
  ["application/zip", `PK\x05\x06${"\0".repeat(18)}`],
  [null, "\0\x01\x02\x03\x04"],
  [null, ""],
])("FP-26 %s is accepted with no sizes: %j", async (mimeType, text) => {
  const byteSize = Buffer.byteLength(text);
  expect(await detected(text)).toEqual({ mimeType, byteSize, width: null, height: null });
});

test.runIf(process.platform === "linux")("FP-36 detection keeps no file open", async () => {
  const host = await engineHost();
  for (const sample of Object.values(SAMPLES)) {
    await (await host.receive(await sample.make())).release();
  }
  const open = readdirSync("/proc/self/fd").flatMap((fd) => {
    try {
      return readlinkSync(`/proc/self/fd/${fd}`);
    } catch {
      return [];
    }
  });
  expect(open.filter((path) => path.startsWith(host.dir))).toEqual([]);
});
