// npm run bench [-- hosts|kernel|workflow|dashboard|speech|sandbox|files|previews|store|author]
import { cpus } from "node:os";

const SUITES = {
  hosts: async () => (await import("./hosts/index.mjs")).hostRows(),
  kernel: async () => (await import("./kernel/index.mjs")).kernelRows(),
  workflow: async () => (await import("./workflow/index.mjs")).workflowRows(),
  dashboard: async () => (await import("./dashboard/index.mjs")).dashboardRows(),
  speech: async () => (await import("./speech/index.mjs")).speechRows(),
  sandbox: async () => (await import("./sandbox/index.mjs")).sandboxRows(),
  files: async () => (await import("./files/index.mjs")).fileRows(),
  previews: async () => (await import("./previews/index.mjs")).previewRows(),
  store: async () => (await import("./store/index.mjs")).storeRows(),
  author: async () => (await import("./author/index.mjs")).authorRows(),
};

const asked = process.argv.slice(2);
const unknown = asked.find((name) => !Object.hasOwn(SUITES, name));
if (unknown) {
  console.error(`There is no suite "${unknown}". Choose from: ${Object.keys(SUITES).join(", ")}.`);
  process.exit(1);
}

const rows = [];
for (const name of asked.length > 0 ? asked : Object.keys(SUITES)) {
  console.error(`Measuring: ${name}`);
  rows.push(...(await SUITES[name]()));
}

const figure = (value, unit) =>
  `${value.toLocaleString("en", { maximumSignificantDigits: 3 })} ${unit}`;

console.log(`\nNode ${process.version}, ${cpus().length} cores of ${cpus()[0].model}\n`);
console.log("| Work | Holdfast | Peer | Ratio | Target |\n|---|---|---|---|---|");
for (const { work, ours, peer, unit, peerName, ratio, target, met } of rows) {
  const verdict = target ? `${target}: ${met ? "met" : "MISSED"}` : "none";
  const cells = [work, figure(ours, unit), `${peerName}: ${figure(peer, unit)}`, ratio, verdict];
  console.log(`| ${cells.join(" | ")} |`);
}
console.log("\nOpenClaw, where it appears, does far more than Holdfast.");
