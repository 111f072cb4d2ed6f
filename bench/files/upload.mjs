import assert from "node:assert/strict";
import { join } from "node:path";
import sharp from "sharp";
import { timesAsLong } from "../kernel/rounds.mjs";
import { withHost } from "./servers.mjs";

const WIDTH = 2048;
const WARM_UP_ROUNDS = 5;
const ROUNDS = 31;
const UPLOADS = 100;
const FEW = 10;

const RESIZING = {
  instances: { shrink: { type: "builtin.resize:upload", config: { width: WIDTH } } },
  files: { pipeline: { upload: [{ instance: "shrink" }] } },
};

async function millisecondsOf(work) {
  const started = performance.now();
  await work();
  return performance.now() - started;
}

/** The figures are those of the round with the median ratio. */
export async function uploadRow(photo) {
  const { result } = await withHost(RESIZING, async (upload, dir) => {
    const ours = async () => assert.equal((await upload(photo)).metadata.width, WIDTH);
    const rounds = [];
    for (let round = 0; round < WARM_UP_ROUNDS + ROUNDS; round++) {
      const out = join(dir, `${round}.jpg`);
      const bare = () => sharp(photo, { autoOrient: true }).resize(WIDTH).jpeg().toFile(out);
      const times = new Map();
      for (const work of round % 2 === 0 ? [ours, bare] : [bare, ours]) {
        times.set(work, await millisecondsOf(work));
      }
      if (round >= WARM_UP_ROUNDS) rounds.push([times.get(ours), times.get(bare)]);
    }
    return rounds.sort((a, b) => a[0] / a[1] - b[0] / b[1])[(ROUNDS - 1) / 2];
  });
  const megabytes = (photo.length / 1e6).toFixed(1);
  return {
    work: `upload, resize and store a 12-megapixel JPEG of ${megabytes} MB`,
    unit: "ms",
    peerName: "bare sharp",
    ...timesAsLong(...result, 1.2),
  };
}

/** The same uploads, to a new host each time. Only how many are in flight differs. */
export async function memoryRow(photo) {
  const peakWith = async (atOnce) => {
    const { peakBytes } = await withHost(RESIZING, (upload) => {
      const sendShare = async () => {
        for (let sent = 0; sent < UPLOADS / atOnce; sent++) await upload(photo);
      };
      return Promise.all(Array.from({ length: atOnce }, sendShare));
    });
    return peakBytes / 1e6;
  };
  const [ours, peer] = [await peakWith(UPLOADS), await peakWith(FEW)];
  return {
    work: `peak memory, ${UPLOADS} such uploads at once`,
    unit: "MB",
    ours,
    peerName: `${FEW} at a time`,
    peer,
    ratio: `${(ours / peer).toFixed(2)} times as much`,
    target: "at most 1.5 times as much",
    met: ours / peer <= 1.5,
  };
}
