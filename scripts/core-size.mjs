// Prints the size of registry-core, minified and gzipped, and fails above its budget.
// With --files, it also prints what each source file adds.
import { join, relative } from "node:path";
import { gzipSync } from "node:zlib";
import { build } from "esbuild";
import { root } from "./workspace.mjs";

/** For the whole main entry. Just above its size today, so that growth is a decision. */
const BUDGET_BYTES = 16_000;

const sourceDir = join(root, "packages", "registry-core", "src");

/** Bundles what `export ${names} from "@holdfast/registry-core"` keeps. */
async function measure(names) {
  const { outputFiles, metafile } = await build({
    stdin: { contents: `export ${names} from "./index.ts";`, resolveDir: sourceDir },
    absWorkingDir: root,
    bundle: true,
    minify: true,
    format: "esm",
    platform: "node",
    target: "node20",
    metafile: true,
    write: false,
  });
  const [{ contents }] = outputFiles;
  const [{ inputs }] = Object.values(metafile.outputs);
  return { minified: contents.length, gzipped: gzipSync(contents, { level: 9 }).length, inputs };
}

function printRow(label, ...cells) {
  console.log(label.padEnd(36) + cells.map((cell) => String(cell).padStart(10)).join(""));
}

const whole = await measure("*");
const rows = {
  "the whole main entry": whole,
  "an integrator's createRegistry": await measure("{ createRegistry }"),
  "an author's definePlugin": await measure("{ definePlugin }"),
};
printRow("registry-core, in bytes", "minified", "gzipped");
for (const [label, { minified, gzipped }] of Object.entries(rows)) {
  printRow(label, minified, gzipped);
}

if (process.argv.includes("--files")) {
  console.log();
  Object.entries(whole.inputs)
    .filter(([, { bytesInOutput }]) => bytesInOutput > 0)
    .sort(([, a], [, b]) => b.bytesInOutput - a.bytesInOutput)
    .forEach(([file, it]) => printRow(relative(sourceDir, join(root, file)), it.bytesInOutput));
}

if (whole.gzipped > BUDGET_BYTES) {
  console.error(
    `The main entry is ${whole.gzipped - BUDGET_BYTES} bytes over its budget of ${BUDGET_BYTES}. ` +
      "Run this with --files to see where they are, and put what few users need in a subpath.",
  );
  process.exitCode = 1;
}
