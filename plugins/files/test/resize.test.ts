import sharp from "sharp";
import { expect, test } from "vitest";
import {
  animation,
  heic,
  phonePhoto,
  picture,
  SAMPLES,
  svg,
} from "../../../test-support/images.js";
import {
  fileHost,
  hostWithUploadSteps,
  NO_IMAGES,
  ORIENTATIONS,
  quarters,
  sizeOf,
  UPRIGHT,
} from "./support.js";

test("every kind of image is resized with no config, and keeps its format and colours", async () => {
  const { upload, download } = await fileHost();
  for (const [name, { make, mimeType }] of Object.entries(SAMPLES)) {
    const small = await download(await upload(await make(), "Wrong.TXT"), "?width=32");
    const { mediaType } = await sharp(small).metadata();
    const found = [name, mediaType, await sizeOf(small), await quarters(small)];
    expect(found).toEqual([name, mimeType, [32, 24], UPRIGHT]);
  }
});

test("a photo of any orientation comes out upright, at the width asked for", async () => {
  const { upload, download } = await fileHost();
  for (const orientation of ORIENTATIONS) {
    const photo = await phonePhoto(orientation);
    const small = await download(await upload(photo), "?width=24");
    expect(await sharp(small).metadata()).toMatchObject({
      width: 24,
      height: orientation < 5 ? 18 : 32,
    });
    expect(await quarters(small)).toEqual(await quarters(photo));
  }
});

test("each fit gives its size, and none enlarges", async () => {
  const { upload, download } = await fileHost();
  const original = await SAMPLES.png.make();
  const file = await upload(original);
  const sizes = {
    "height=12": [16, 12],
    "width=24&height=24": [24, 18],
    "width=24&height=24&fit=outside": [32, 24],
    "width=24&height=24&fit=cover": [24, 24],
    "width=24&height=24&fit=fill": [24, 24],
    "width=24&height=24&fit=contain": [24, 24],
    "width=500&height=500&fit=cover": [48, 48],
    "width=1": [1, 1],
  };
  for (const [query, size] of Object.entries(sizes)) {
    expect([query, await sizeOf(await download(file, `?${query}`))]).toEqual([query, size]);
  }
  expect(await download(file, "?width=100000")).toEqual(original);
  const padded = await download(file, "?width=200&height=200&fit=contain&format=jpg");
  expect(await quarters(padded)).toEqual(Array(4).fill("white"));
});

test("a result past the limits is refused before it is made", async () => {
  const { upload } = await fileHost();
  const padded = (file, side) => fetch(`${file.url}?fit=contain&width=${side}&height=${side}`);
  for (const response of [
    await padded(await upload(await SAMPLES.png.make()), 8000),
    await padded(await upload(await animation("gif")), 5000),
  ]) {
    expect([response.status, await response.text()]).toEqual([
      400,
      expect.stringContaining("40000000 in all"),
    ]);
  }
});

test("what is transparent turns white in a JPEG, and a lower quality gives fewer bytes", async () => {
  const { upload, download } = await fileHost();
  const clear = await upload(await picture().ensureAlpha(0).png().toBuffer());
  expect(await quarters(await download(clear, "?format=jpeg"))).toEqual(Array(4).fill("white"));

  const photo = await upload(await SAMPLES.png.make());
  for (const format of ["jpeg", "webp", "avif"]) {
    const low = await download(photo, `?format=${format}&quality=20`);
    const high = await download(photo, `?format=${format}&quality=95`);
    expect(low.length).toBeLessThan(high.length);
    expect(await quarters(low)).toEqual(UPRIGHT);
  }
});

test("an animation keeps its frames, delays and loops, unless a request asks for a still", async () => {
  const { upload, download } = await hostWithUploadSteps({ resize: { width: 48, format: "jpeg" } });
  const timing = { delay: [50, 200, 1000], loop: 3 };
  for (const format of ["gif", "webp"]) {
    const frames = sharp(await animation(format), { animated: true });
    const original = await frames.toFormat(format, timing).toBuffer();
    const file = await upload(original);
    expect(file.metadata).toMatchObject({ mimeType: `image/${format}`, width: 48, animated: true });
    for (const query of ["?width=32", "?format=webp&width=32&height=32&fit=cover", "?format=gif"]) {
      const result = await download(file, query);
      expect(await sharp(result).metadata()).toMatchObject({ pages: 3, ...timing });
      expect(await quarters(result, 2)).toEqual(await quarters(original, 2));
    }
    expect(await sizeOf(await download(file, "?format=png"))).toEqual([48, 36]);
  }
});

test("at upload it enlarges if told to, and the name ends as the new content", async () => {
  const steps = { resize: { width: 128, enlarge: true, format: "webp" } };
  const file = await (await hostWithUploadSteps(steps)).upload(await SAMPLES.jpeg.make());
  expect(file).toMatchObject({
    metadata: { width: 128, height: 96 },
    url: expect.stringMatching(/\.webp$/),
  });
});

test("what is no picture of pixels passes every image step untouched", async () => {
  const steps = { resize: { width: 8 }, watermark: { text: "Mine" }, "shape-tags": {} };
  const { upload, download } = await hostWithUploadSteps(steps);
  for (const bytes of [...NO_IMAGES, svg(), await heic()]) {
    expect(await download(await upload(bytes), "?width=4&format=png")).toEqual(bytes);
  }
});

test("damage that shows only in decoding is blamed on the image, by name", async () => {
  const { post } = await hostWithUploadSteps({ resize: { width: 10 } });
  const bytes = await SAMPLES.avif.make();
  const response = await post(bytes.fill(0xff, bytes.indexOf("mdat") + 4));
  expect([response.status, (await response.json()).error]).toMatchObject([
    422,
    { code: "REJECTED", message: expect.stringContaining("image is damaged") },
  ]);
});
