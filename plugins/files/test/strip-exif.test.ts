import { crc32 } from "node:zlib";
import sharp from "sharp";
import { expect, test } from "vitest";
import { animation, heic, phonePhoto, picture, SAMPLES } from "../../../test-support/images.js";
import { hostWithUploadSteps, NO_IMAGES, ORIENTATIONS, quarters, shown } from "./support.js";

const PRIVATE = "Sample camera";
const XMP = `<x:xmpmeta xmlns:x="adobe:ns:meta/">${PRIVATE}</x:xmpmeta>`;
const started = () => hostWithUploadSteps({ "strip-exif": {} });

function tagged(format, options = {}) {
  return picture()
    .withMetadata({ orientation: 6 })
    .withExifMerge({ IFD0: { Make: PRIVATE } })
    .withXmp(XMP)
    .withIccProfile("p3")
    .toFormat(format, options)
    .toBuffer();
}

test("a photo of any orientation loses its camera and place, and not one pixel changes", async () => {
  const { stored } = await started();
  for (const orientation of ORIENTATIONS) {
    const photo = await phonePhoto(orientation);
    const clean = await stored(photo);
    expect([photo.includes(PRIVATE), clean.includes(PRIVATE)]).toEqual([true, false]);
    // The header and the one entry that says which way is up.
    expect((await sharp(clean).metadata()).exif?.length).toBe(orientation > 1 ? 32 : undefined);
    expect(await shown(clean)).toEqual(await shown(photo));
  }
});

test("every format loses EXIF and XMP, and keeps its profile and its way up", async () => {
  const { stored } = await started();
  for (const format of ["jpeg", "png", "webp", "avif", "tiff"]) {
    const original = await tagged(format, { progressive: true, effort: 1 });
    const clean = await stored(original);
    const { xmp, icc, comments } = await sharp(clean).metadata();
    expect([format, clean.includes(PRIVATE), xmp, comments]).toEqual([
      format,
      false,
      undefined,
      undefined,
    ]);
    expect(icc).toEqual((await sharp(original).metadata()).icc);
    expect(await quarters(clean)).toEqual(await quarters(original));
    const isLossless = (await shown(clean)).data.equals((await shown(original)).data);
    expect([format, isLossless]).toEqual([format, format !== "avif"]);
  }
});

test("comments go, and so does a second photo after the first", async () => {
  const { stored } = await started();
  const text = Buffer.from(PRIVATE);
  const [jpeg, gif] = [await SAMPLES.jpeg.make(), await animation("gif")];
  const jpegComment = [Buffer.of(0xff, 0xfe, 0, text.length + 2), text];
  const gifComment = [Buffer.of(0x21, 0xfe, text.length), text, Buffer.of(0)];

  const twoPhotos = [jpeg.subarray(0, 2), ...jpegComment, jpeg.subarray(2), await phonePhoto()];
  expect(await stored(Buffer.concat(twoPhotos))).toEqual(jpeg);
  const commented = [gif.subarray(0, -1), ...gifComment, gif.subarray(-1)];
  expect(await stored(Buffer.concat(commented))).toEqual(gif);
});

test("an image without metadata looks the same, and other files pass untouched", async () => {
  const { stored } = await started();
  const frames = (bytes) => sharp(bytes, { animated: true });
  for (const { make } of Object.values(SAMPLES)) {
    const original = await make();
    const clean = await stored(original);
    expect(await frames(clean).raw().toBuffer()).toEqual(await frames(original).raw().toBuffer());
    const { depth, delay, loop, hasAlpha } = await frames(original).metadata();
    const after = await frames(clean).metadata();
    expect([after.depth, after.delay, after.loop, after.hasAlpha]).toEqual([
      depth,
      delay,
      loop,
      hasAlpha,
    ]);
  }
  for (const bytes of NO_IMAGES) expect(await stored(bytes)).toEqual(bytes);
});

test("a HEIC photo is refused rather than published with its place", async () => {
  const response = await (await started()).post(await heic());
  expect(await response.text()).toContain("Metadata cannot be removed from image/heic");
});

test("an animated PNG is cleaned too, and an animated AVIF, which cannot be, is refused", async () => {
  const { upload, download, post } = await started();
  const png = await tagged("png");
  const control = Buffer.from("\0\0\0\x08acTL\0\0\0\x01\0\0\0\0....", "latin1");
  control.writeUInt32BE(crc32(control.subarray(4, 16)), 16);
  const file = await upload(Buffer.concat([png.subarray(0, 33), control, png.subarray(33)]));
  expect(file.metadata).toMatchObject({ mimeType: "image/apng", animated: true });
  expect(file.url).toMatch(/\.png$/);
  expect((await download(file)).includes(PRIVATE)).toBe(false);

  const sequence = await SAMPLES.avif.make();
  sequence.write("avis", 8);
  expect((await (await post(sequence)).json()).error.code).toBe("UNSUPPORTED");
});
