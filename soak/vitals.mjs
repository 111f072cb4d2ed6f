import { setTimeout as sleep } from "node:timers/promises";

const SAMPLE_MS = 3000;
/** Caches and compiled code still fill up in a shorter soak. */
const SHORTEST_JUDGED_SECONDS = 300;
const MEASURES = [
  { key: "memory", label: "Heap and buffers", unit: " MB", scale: 1e6, allowedGrowth: 0.05 },
  { key: "rss", label: "Resident memory", unit: " MB", scale: 1e6, allowedGrowth: 0.15 },
  { key: "descriptors", label: "Descriptors", unit: "", scale: 1, allowedGrowth: 0.15 },
];

/** Follows the replica that is never ended, and compares the soak's last third with its second. */
export async function watchVitals({ deployment, client, report, seconds }, signal) {
  const at = deployment.replicas[0].life;
  const samples = [];
  while (!signal.aborted) {
    const { ok, payload } = await client.call("soak.vitals", {}, { at, needsStore: false });
    if (ok) samples.push(payload);
    await sleep(SAMPLE_MS);
  }

  for (const { key, label, unit, scale, allowedGrowth } of MEASURES) {
    const thirds = medianOfEachThird(samples.map((sample) => sample[key] / scale));
    report.fact(`${label}, by thirds: ${thirds.map((it) => it.toFixed(0)).join(", ")}${unit}.`);
    if (seconds >= SHORTEST_JUDGED_SECONDS && thirds[2] > thirds[1] * (1 + allowedGrowth)) {
      report.finding(`${label} did not level off.`);
    }
  }
  if (seconds < SHORTEST_JUDGED_SECONDS) {
    report.fact(`These are judged only in a soak of ${SHORTEST_JUDGED_SECONDS} s or more.`);
  }
}

function medianOfEachThird(values) {
  return [0, 1, 2].map((third) => {
    const part = values.slice((third * values.length) / 3, ((third + 1) * values.length) / 3);
    return part.toSorted((a, b) => a - b)[Math.floor(part.length / 2)] ?? Number.NaN;
  });
}
