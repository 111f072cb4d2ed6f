import { execFileSync } from "node:child_process";
import { fileURLToPath } from "node:url";

const PROCESSES = 7;
const LIMIT_MS = 1000;
const WORK = {
  firstMs: "Test host: import, create, a turn with a tool call, close (first in a process)",
  laterMs: "Test host: create, a turn with a tool call, close (second in a process)",
};

export function authorRows() {
  const script = fileURLToPath(new URL("one-turn.mjs", import.meta.url));
  const runs = Array.from({ length: PROCESSES }, () =>
    JSON.parse(execFileSync(process.execPath, [script], { encoding: "utf8" })),
  );
  return Object.entries(WORK).map(([key, work]) => {
    const median = runs.map((run) => run[key]).sort((a, b) => a - b)[(PROCESSES - 1) / 2];
    return {
      work,
      ours: median,
      peer: LIMIT_MS,
      unit: "ms",
      peerName: "the limit",
      ratio: `${(median / LIMIT_MS).toFixed(2)} of it`,
      target: "under a second",
      met: median < LIMIT_MS,
    };
  });
}
