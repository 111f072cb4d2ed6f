import sharp from "sharp";
import { expect, test } from "vitest";
import { phonePhoto, SAMPLES } from "../../../test-support/images.js";
import { hostWithUploadSteps, ORIENTATIONS, quarters, shown, sizeOf } from "./support.js";

const white = (width, height) =>
  sharp({ create: { width, height, channels: 3, background: "white" } })
    .png()
    .toBuffer();

/** The box around the pixels that clearly differ. */
async function changed(before, after, page = 0) {
  const [old, { data, info }] = [await shown(before, page), await shown(after, page)];
  const box = { left: Infinity, top: Infinity, right: -1, bottom: -1 };
  for (let at = 0; at < data.length; at += 3) {
    const brightness = (pixels) => pixels[at] + pixels[at + 1] + pixels[at + 2];
    if (Math.abs(brightness(data) - brightness(old.data)) < 220) continue;
    const [x, y] = [(at / 3) % info.width, Math.floor(at / 3 / info.width)];
    box.left = Math.min(box.left, x);
    box.top = Math.min(box.top, y);
    box.right = Math.max(box.right, x);
    box.bottom = Math.max(box.bottom, y);
  }
  return box;
}

test("every kind of image is marked at its bottom right as shown, in every frame", async () => {
  const { stored } = await hostWithUploadSteps({ watermark: { text: "MM", opacity: 1 } });
  const images = [
    ...Object.entries(SAMPLES).map(([name, { make }]) => [name, make()]),
    ...ORIENTATIONS.map((orientation) => [orientation, phonePhoto(orientation)]),
  ];
  for (const [name, making] of images) {
    const original = await making;
    const marked = await stored(original);
    const [before, after] = [await sharp(original).metadata(), await sharp(marked).metadata()];
    const [width, height] = await sizeOf(original);
    expect([after.format, after.pages, after.delay]).toEqual([
      before.format,
      before.pages,
      before.delay,
    ]);
    expect(await sizeOf(marked)).toEqual([width, height]);
    expect((await quarters(marked)).slice(0, 2)).toEqual((await quarters(original)).slice(0, 2));
    for (let page = 0; page < (before.pages ?? 1); page++) {
      const { right, bottom } = await changed(original, marked, page);
      expect([name, right > width * 0.7, bottom > height * 0.7]).toEqual([name, true, true]);
    }
  }
});

test("markup in the text is drawn as text", async () => {
  const original = await white(600, 400);
  const widthOf = async (text) => {
    const { stored } = await hostWithUploadSteps({ watermark: { text, position: "top-left" } });
    const { left, right } = await changed(original, await stored(original));
    return right - left;
  };
  expect(await widthOf("<i>A</i> &amp; </span>")).toBeGreaterThan(4 * (await widthOf("A &")));
});

test("a long text fits the smallest and the narrowest image", async () => {
  const { stored } = await hostWithUploadSteps({ watermark: { text: "Déjà vu © ".repeat(20) } });
  for (const size of [
    [1, 1],
    [3, 900],
    [900, 3],
  ]) {
    expect(await sizeOf(await stored(await white(...size)))).toEqual(size);
  }
});
