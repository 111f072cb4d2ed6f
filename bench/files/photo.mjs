import sharp from "sharp";

const SIZE = { width: 4000, height: 3000 };

function noise(width, height, sigma) {
  const create = { width, height, channels: 3, noise: { type: "gaussian", mean: 128, sigma } };
  return sharp({ create });
}

/** Twelve megapixels of soft shapes under fine grain, which compress as a phone's photo does. */
export async function photo() {
  const raw = { ...SIZE, channels: 3 };
  const seed = await noise(160, 120, 60).png().toBuffer();
  const grain = await noise(SIZE.width, SIZE.height, 6).raw().toBuffer();
  return sharp(seed)
    .resize(SIZE)
    .composite([{ input: grain, raw, blend: "overlay" }])
    .jpeg({ quality: 92 })
    .toBuffer();
}
