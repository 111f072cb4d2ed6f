import fc from "fast-check";
import sharp from "sharp";
import { expect, test } from "vitest";
import { fuzz, PATHS } from "../../../test-support/fuzz.js";
import { animation, picture } from "../../../test-support/images.js";
import { keyProblem } from "../../../packages/file-pipeline/src/io/keys.js";
import { datedPath } from "../src/dated-path.js";
import { stripGif } from "../src/metadata/gif.js";
import { stripJpeg } from "../src/metadata/jpeg.js";
import { orientationOnly } from "../src/metadata/orientation.js";
import { stripPng } from "../src/metadata/png.js";
import { stripWebp } from "../src/metadata/webp.js";

const SIZE = { width: 16, height: 8 };
const tagged = () => picture(SIZE).withExif({ IFD0: { Copyright: "Ada's house" } });

const edit = fc.record({
  at: fc.nat(),
  lost: fc.nat(2),
  added: fc.array(fc.oneof(fc.constantFrom(0, 0xff), fc.nat(255)), { maxLength: 2 }),
});

function damaged(
  bytes: Buffer,
  { at, lost, added }: { at: number; lost: number; added: number[] },
) {
  const place = at % bytes.length;
  return Buffer.concat([
    bytes.subarray(0, place),
    Buffer.from(added),
    bytes.subarray(place + lost),
  ]);
}

const open = (bytes: Buffer) => sharp(bytes, { failOn: "error", limitInputPixels: 10_000 });
const pixelsOf = (bytes: Buffer) =>
  open(bytes)
    .raw()
    .toBuffer()
    .catch(() => undefined);

test.each([
  ["jpeg", stripJpeg, () => tagged().jpeg().toBuffer()],
  ["png", stripPng, () => tagged().png().toBuffer()],
  ["webp", stripWebp, () => tagged().webp().toBuffer()],
  ["gif", stripGif, () => animation("gif", 2, SIZE)],
] as const)(
  "a damaged %s that still shows keeps its pixels and loses its EXIF",
  async (format, strip, make) => {
    const sound = await make();
    await fuzz(
      150,
      fc.asyncProperty(fc.array(edit, { maxLength: 2 }), async (edits) => {
        const bytes = edits.reduce(damaged, sound);
        // As in the step, sharp has read the header first.
        const metadata = await open(bytes)
          .metadata()
          .catch(() => undefined);
        if (metadata?.format !== format) return;
        const stripped = Buffer.concat(strip(bytes, orientationOnly(metadata.orientation)));
        const pixels = await pixelsOf(bytes);
        if (!pixels) return;
        expect((await pixelsOf(stripped))?.equals(pixels)).toBe(true);
        expect(String((await open(stripped).metadata()).exif)).not.toContain("Ada");
      }),
    );
  },
);

test("any file name gives a sound key in the day's folder", async () => {
  const instance = await datedPath.createInstance({ config: { naming: "name" } } as never);
  await fuzz(
    1000,
    fc.asyncProperty(PATHS, fc.nat(300), async (name, length) => {
      const originalName = name + "𠀀".repeat(length) + name;
      const file = { record: { createdAt: 0 }, metadata: { mimeType: null }, originalName };
      const { logicalKey } = await instance.generate(file as never);
      expect(keyProblem(logicalKey)).toBeUndefined();
      expect(logicalKey).toMatch(/^1970\/01\/01\/[^/]+$/);
      expect(Buffer.byteLength(logicalKey)).toBeLessThan(255);
    }),
  );
});

test.each([
  ["jpeg", stripJpeg, "ffd8", "ffdb0002"],
  ["png", stripPng, "00".repeat(8), "000000004944415400000000"],
  ["webp", stripWebp, "52494646ffffff0057454250", "414e4d4600000000"],
  ["gif", stripGif, "00".repeat(13), "21f9010000"],
])(
  "a %s of countless empty parts is kept whole, with no object for each",
  (_, strip, head, part) => {
    const parts = Buffer.from(part.repeat(10_000), "hex");
    const pieces = strip(Buffer.concat([Buffer.from(head, "hex"), parts]), undefined);
    expect(pieces.length).toBeLessThan(10);
    expect(Buffer.concat(pieces).includes(parts)).toBe(true);
  },
);

test("a GIF keeps its frames after an extension whose head is empty", async () => {
  const sound = await animation("gif", 2, SIZE);
  const bytes = damaged(sound, { at: sound.indexOf("NETSCAPE") - 1, lost: 0, added: [0] });
  expect(await pixelsOf(Buffer.concat(stripGif(bytes)))).toEqual(
    await open(sound).raw().toBuffer(),
  );
});
